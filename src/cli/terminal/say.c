/* What the command says besides its tables: messages, failures, JSON, and the ticker. */
#include "cli/terminal/say.h"

#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool exit_codes_reserved;
static void (*before_failing)(void);
static bool ticker_shown;
static bool ticker_suspended;

void reserve_exit_codes(void)
{
    exit_codes_reserved = true;
}

void set_before_failing(void (*tidy)(void))
{
    before_failing = tidy;
}

PRINTF_LIKE(1, 0) static void say_list(const char *format, va_list list)
{
    struct screen screen = screen_of(stderr);
    char *text = xvasprintf(format, list);

    fflush(stdout);
    ticker_clear();
    screen_line(&screen, STYLE_PLAIN, "taskpool: %s", text);
    fflush(stderr);
    free(text);
}

void say(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    say_list(format, list);
    va_end(list);
}

void fail(const char *format, ...)
{
    va_list list;

    if (before_failing)
        before_failing();
    va_start(list, format);
    say_list(format, list);
    va_end(list);
    _exit(exit_codes_reserved ? EXIT_OWN_FAILURE : EXIT_FAILURE);
}

void fail_usage(const char *format, ...)
{
    va_list list;

    va_start(list, format);
    say_list(format, list);
    va_end(list);
    _exit(exit_codes_reserved ? EXIT_OWN_FAILURE : EXIT_USAGE);
}

void flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
}

static void dump(const json_t *value, bool terminal, size_t layout)
{
    /* JSON leaves the control codes above ASCII as they are, and terminals obey them. */
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | (terminal ? JSON_ENSURE_ASCII : 0);

    json_dumpf(value, stdout, flags | layout);
}

void print_json(const json_t *value)
{
    bool terminal = isatty(STDOUT_FILENO);

    ticker_clear();
    dump(value, terminal, terminal ? JSON_INDENT(2) : JSON_COMPACT);
    putchar('\n');
}

void print_json_jobs(const json_t *jobs, size_t *printed)
{
    bool terminal = isatty(STDOUT_FILENO);

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        fputs((*printed)++ ? "," : "{\"jobs\":[", stdout);
        dump(json_array_get(jobs, i), terminal, terminal ? JSON_INDENT(2) : JSON_COMPACT);
    }
}

void print_json_jobs_end(size_t printed, const json_t *next)
{
    fputs(printed ? "]" : "{\"jobs\":[]", stdout);
    if (next) {
        fputs(",\"next\":", stdout);
        dump(next, false, 0);
    }
    puts("}");
}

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

const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}
