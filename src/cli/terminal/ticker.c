/* Draws and wipes the ticker. */
#include "cli/terminal/ticker.h"

#include "base/memory.h"
#include "cli/terminal/screen.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool ticker_shown;
static bool ticker_suspended;

bool ticker_is_visible(void)
{
    const char *term = getenv("TERM");

    return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(term && strcmp(term, "dumb") == 0);
}

void ticker_show(const char *format, ...)
{
    if (ticker_suspended || !ticker_is_visible())
        return;

    struct screen screen = screen_of(stderr);
    va_list list;

    va_start(list, format);
    char *text = xvasprintf(format, list);
    va_end(list);

    fputc('\r', stderr);
    screen_fit(&screen, STYLE_PLAIN, text, screen.columns - 1);
    fputs("\033[K", stderr);
    fflush(stderr);
    ticker_shown = true;
    free(text);
}

void ticker_clear(void)
{
    if (ticker_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    ticker_shown = false;
}

void ticker_suspend(bool suspended)
{
    ticker_suspended = suspended;
}
