/* What the command says on standard error, and how it fails. */
#pragma once

#include "lib/core/macros.h"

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

/* "s" unless count is 1. */
const char *plural(long long count);
