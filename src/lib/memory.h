/* Allocation through a caller's allocator, and the reading of option structs that can grow. */
#pragma once

#include <taskpool/base.h>

/* Zeroed memory, or NULL. A NULL allocator means malloc. */
void *memory_new(const tp_allocator *allocator, size_t size);

/* As memory_new, but not zeroed. */
void *memory_new_raw(const tp_allocator *allocator, size_t size);

/* NULL is ignored. */
void memory_free(const tp_allocator *allocator, void *memory);

/* Fill *options from the caller's struct, which may be NULL, or from an older or newer version of
 * the header. Returns 0, -EINVAL or -E2BIG. */
int options_import(void *options, size_t size, const void *given);
