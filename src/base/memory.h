/* Allocation for the programs, which end when memory runs out: all that the daemon has
 * acknowledged is on disk, and commands outlive it. The library never uses these. */
#pragma once

#include "lib/core/macros.h"

#include <stdarg.h>
#include <stdnoreturn.h>

#define NEVER_NULL __attribute__((returns_nonnull))

noreturn void out_of_memory(void);

/* Returns pointer, or ends the process if it is NULL. For other libraries' constructors. */
NEVER_NULL void *must(void *pointer);

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *array, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list args);

/* Returns array, grown if need be to have room for count items. */
void *array_reserve(void *array, size_t *capacity, size_t count, size_t item_size);
