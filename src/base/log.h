/* The daemon's own log, on standard error. Any thread may write to it.
 *
 * Never log a job's environment, input, arguments, headers, body or query string. */
#pragma once

#include "lib/core/macros.h"

#include <stdbool.h>

/* The values are syslog's. */
enum log_level {
    LEVEL_ERROR = 3,
    LEVEL_WARNING = 4,
    LEVEL_INFO = 6,
    LEVEL_DEBUG = 7,
};

void log_set_level(enum log_level level);

/* Marks each line with its priority for journald, in place of a time. Call before any thread. */
void log_use_journal(void);

PRINTF_LIKE(2, 3) void log_write(enum log_level level, const char *format, ...);

#define log_error(...) log_write(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LEVEL_DEBUG, __VA_ARGS__)
