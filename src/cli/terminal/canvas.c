/* The whole terminal, drawn with ncurses, as screens that each cover some of its rows. */
#include "cli/terminal/canvas.h"

#include "cli/terminal/safe_text.h"
#include "cli/terminal/say.h"

#include <stdlib.h>
#include <unistd.h>

#define NCURSES_NOMACROS
#include <curses.h>

#define ESCAPE_DELAY_MS 50
#define TERMINALS_OWN (-1)

static const struct {
    attr_t attributes;
    short colour; /* or 0 */
} looks[STYLE_COUNT] = {
    [STYLE_BOLD] = { A_BOLD },
    [STYLE_DIM] = { A_DIM },
    [STYLE_GOOD] = { .colour = COLOR_GREEN },
    [STYLE_BUSY] = { .colour = COLOR_CYAN },
    [STYLE_WARN] = { .colour = COLOR_YELLOW },
    [STYLE_BAD] = { .colour = COLOR_RED },
};

void canvas_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        fail("top needs a terminal; use 'taskpool status' or 'taskpool events'");
    use_utf8();
    if (!newterm(NULL, stdout, stdin))
        fail("top does not know this kind of terminal; check TERM");

    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY_MS);
    if (screen_colour_wanted() && start_color() == OK && use_default_colors() == OK) {
        for (int style = 1; style < STYLE_COUNT; style++) {
            if (looks[style].colour)
                init_pair(style, looks[style].colour, TERMINALS_OWN);
        }
    }
    set_before_failing(canvas_close);
}

void canvas_close(void)
{
    endwin();
    set_before_failing(NULL);
}

static void draw(struct screen *screen, enum style style, const char *text, size_t size)
{
    const struct canvas *canvas = CONTAINER_OF(screen, struct canvas, screen);
    int row = screen->y - canvas->scroll;

    if (row < 0 || row >= screen->rows)
        return;
    if (*text != '\n') {
        attr_set(looks[style].attributes, screen->colour && looks[style].colour ? style : 0, NULL);
        mvaddnstr(canvas->top + row, screen->x, text, (int)size);
    } else if (screen->y == canvas->highlighted) {
        mvchgat(canvas->top + row, 0, -1, A_REVERSE, 0, NULL);
    }
}

struct canvas canvas_at(int top, int rows)
{
    return (struct canvas){
        .screen = {
            .write = draw,
            .terminal = true,
            .colour = screen_colour_wanted(),
            .clip = true,
            .columns = COLS,
            .rows = rows,
        },
        .top = top,
        .highlighted = -1,
    };
}
