/* Allocation through a caller's allocator, where NULL means malloc. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <taskpool/base.h>

/* Memory that is not zeroed, or NULL. */
static inline void *memory_new_raw(const tp_allocator *allocator, size_t size)
{
    return allocator ? allocator->allocate(allocator->self, size) : malloc(size);
}

/* Zeroed memory, or NULL. */
static inline void *memory_new(const tp_allocator *allocator, size_t size)
{
    void *memory = memory_new_raw(allocator, size);

    return memory ? memset(memory, 0, size) : NULL;
}

/* NULL is ignored. */
static inline void memory_free(const tp_allocator *allocator, void *memory)
{
    if (!allocator)
        free(memory);
    else if (memory)
        allocator->release(allocator->self, memory);
}
