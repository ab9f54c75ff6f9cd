/* Writes the daemon's log, one whole line at a time. */
#include "base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static _Atomic enum log_level threshold = LEVEL_INFO;
static bool journal;

static const char *const labels[] = {
    [LEVEL_ERROR] = "error: ",
    [LEVEL_WARNING] = "warning: ",
    [LEVEL_INFO] = "",
    [LEVEL_DEBUG] = "",
};

void log_set_level(enum log_level level)
{
    threshold = level;
}

void log_use_journal(void)
{
    journal = true;
}

/* A name that a user chose must not forge a line, or reach a terminal as a control code. */
static void blank_controls(char *text)
{
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        if (c[0] == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0)
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == 0x7F)
            *c = '?';
    }
}

void log_write(enum log_level level, const char *format, ...)
{
    if (level > threshold)
        return;

    char message[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    blank_controls(message);

    if (journal) {
        fprintf(stderr, "<%d>%s\n", level, message);
        return;
    }

    time_t now = time(NULL);
    struct tm fields;
    char stamp[32];

    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &fields));
    fprintf(stderr, "%s %s%s\n", stamp, labels[level], message);
}
