/* Allocation through a caller's allocator, and the reading of option structs that can grow. */
#include "lib/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *memory_new_raw(const tp_allocator *allocator, size_t size)
{
    return allocator ? allocator->allocate(allocator->self, size) : malloc(size);
}

void *memory_new(const tp_allocator *allocator, size_t size)
{
    void *memory = memory_new_raw(allocator, size);

    if (memory)
        memset(memory, 0, size);
    return memory;
}

void memory_free(const tp_allocator *allocator, void *memory)
{
    if (!allocator)
        free(memory);
    else if (memory)
        allocator->release(allocator->self, memory);
}

int options_import(void *options, size_t size, const void *given)
{
    memset(options, 0, size);
    if (!given)
        return 0;

    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size)
        return -EINVAL;

    const unsigned char *bytes = given;
    for (size_t i = size; i < given_size; i++) {
        if (bytes[i])
            return -E2BIG;
    }
    memcpy(options, given, given_size < size ? given_size : size);
    return 0;
}
