/* The ticker is a line on standard error that is written over, and wiped before anything else is
 * said. It appears only on a terminal, and only while the command is in the foreground. */
#pragma once

#include "lib/core/macros.h"

#include <stdbool.h>

bool ticker_is_visible(void);
PRINTF_LIKE(1, 2) void ticker_show(const char *format, ...);
void ticker_clear(void);

/* Keeps the ticker off a line that a job's output has begun. */
void ticker_suspend(bool suspended);
