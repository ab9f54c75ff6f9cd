/* Somewhere to show text: its size, its colours, and the place reached on it. */
#include "cli/terminal/screen.h"

#include "base/memory.h"
#include "cli/terminal/safe_text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

static const char *const style_codes[STYLE_COUNT] = {
    [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",   [STYLE_GOOD] = "32",
    [STYLE_BUSY] = "36", [STYLE_WARN] = "33", [STYLE_BAD] = "31",
};

static void write_to_file(struct screen *screen, enum style style, const char *text, size_t size)
{
    if (screen->colour && style != STYLE_PLAIN)
        fprintf(screen->file, "\033[%sm%.*s\033[0m", style_codes[style], (int)size, text);
    else
        fwrite(text, 1, size, screen->file);
}

static void write_nothing(struct screen *screen, enum style style, const char *text, size_t size)
{
    (void)screen;
    (void)style;
    (void)text;
    (void)size;
}

struct screen screen_rehearsal(const struct screen *screen)
{
    struct screen copy = *screen;

    copy.write = write_nothing;
    return copy;
}

bool screen_colour_wanted(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *term = getenv("TERM");

    return !(no_colour && *no_colour) && !(term && strcmp(term, "dumb") == 0);
}

struct screen screen_of(FILE *file)
{
    struct winsize size = { 0 };
    bool terminal = ioctl(fileno(file), TIOCGWINSZ, &size) == 0;

    return (struct screen){
        .write = write_to_file,
        .file = file,
        .terminal = terminal,
        .colour = terminal && screen_colour_wanted(),
        .columns = size.ws_col ? size.ws_col : 80,
        .rows = size.ws_row ? size.ws_row : 24,
    };
}

void screen_fit(struct screen *screen, enum style style, const char *text, int width)
{
    if (screen->clip && width > screen->columns - screen->x)
        width = screen->columns - screen->x;
    if (width <= 0 || !*text)
        return;

    char *safe = safe_text(text, width);
    screen->write(screen, style, safe, strlen(safe));
    screen->x += safe_text_width(safe);
    free(safe);
}

void screen_wrap(struct screen *screen, enum style style, const char *text, int indent, int lines)
{
    while (--lines > 0) {
        size_t size = safe_text_break(text, screen->columns - screen->x);

        if (!text[size] || (size == 0 && screen->x <= indent))
            break;

        char *part = must(strndup(text, size));
        screen_fit(screen, style, part, INT_MAX);
        screen_newline(screen);
        screen_pad(screen, indent);
        text += size;
        free(part);
    }
    screen_fit(screen, style, text, screen->columns - screen->x);
}

PRINTF_LIKE(3, 0)
static void print_list(struct screen *screen, enum style style, const char *format, va_list list)
{
    char *text = xvasprintf(format, list);

    if (screen->wrap)
        screen_wrap(screen, style, text, 0, INT_MAX);
    else
        screen_fit(screen, style, text, INT_MAX);
    free(text);
}

void screen_print(struct screen *screen, enum style style, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    print_list(screen, style, format, list);
    va_end(list);
}

void screen_line(struct screen *screen, enum style style, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    print_list(screen, style, format, list);
    va_end(list);
    screen_newline(screen);
}

void screen_pad(struct screen *screen, int x)
{
    if (screen->clip && x > screen->columns)
        x = screen->columns;
    if (x > screen->x)
        screen_print(screen, STYLE_PLAIN, "%*s", x - screen->x, "");
}

void screen_newline(struct screen *screen)
{
    screen->write(screen, STYLE_PLAIN, "\n", 1);
    screen->x = 0;
    screen->y++;
}

char *screen_bar(long long part, long long whole, int width)
{
    long long filled = whole > 0 ? part * width / whole : 0;
    char *bar = xcalloc(width + 1, strlen("█"));
    char *end = bar;

    if (part > 0 && filled == 0)
        filled = 1;
    for (int i = 0; i < width; i++)
        end = stpcpy(end, i < filled ? "█" : "░");
    return bar;
}
