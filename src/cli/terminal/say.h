/* What the command says besides its tables: messages, failures, JSON, and the ticker. */
#pragma once

#include "cli/terminal/screen.h"

#include <jansson.h>
#include <stdnoreturn.h>

#define EXIT_USAGE 2
#define EXIT_TIMEOUT 124
#define EXIT_OWN_FAILURE 125

/* From now on, failures and wrong usage exit with EXIT_OWN_FAILURE. */
void reserve_exit_codes(void);

/* A function that gives the terminal back before a failure is told, or NULL. */
void set_before_failing(void (*tidy)(void));

/* One line on standard error. */
PRINTF_LIKE(1, 2) void say(const char *format, ...);

/* These say it, and exit. */
PRINTF_LIKE(1, 2) noreturn void fail(const char *format, ...);
PRINTF_LIKE(1, 2) noreturn void fail_usage(const char *format, ...);

/* Fails if standard output cannot be written. */
void flush_output(void);

/* One line, or indented on a terminal. */
void print_json(const json_t *value);

/* Prints {"jobs": [...], "next": ...} a part at a time, counting the items in *printed, which
 * starts at 0. next may be NULL, to leave that member out. */
void print_json_jobs(const json_t *jobs, size_t *printed);
void print_json_jobs_end(size_t printed, const json_t *next);

/* The ticker is a line on standard error that is written over, and wiped before anything else is
 * said. It appears only on a terminal, and only while the command is in the foreground. */
bool ticker_is_visible(void);
PRINTF_LIKE(1, 2) void ticker_show(const char *format, ...);
void ticker_clear(void);

/* Keeps the ticker off a line that a job's output has begun. */
void ticker_suspend(bool suspended);

/* "s" unless count is 1. */
const char *plural(long long count);
