/* Each thread keeps a list of freed blocks for each size. */
#include "base/recycler.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* glibc's blocks have 24 usable bytes, or 40, or 56, and so on. */
#define SMALLEST 24
#define STEP 16
#define SIZE_COUNT 48

/* AddressSanitizer must see every free. */
#ifdef __SANITIZE_ADDRESS__
#define MAX_KEPT_BYTES 0
#else
#define MAX_KEPT_BYTES (4 << 20)
#endif

struct block {
    struct block *next;
};

static _Thread_local struct {
    struct block *lists[SIZE_COUNT];
    size_t bytes;
} kept;

static size_t size_at(size_t index)
{
    return SMALLEST + index * STEP;
}

void *recycler_malloc(size_t size)
{
    size_t index = size <= SMALLEST ? 0 : (size - SMALLEST + STEP - 1) / STEP;
    struct block *block = index < SIZE_COUNT ? kept.lists[index] : NULL;

    if (!block)
        return xmalloc(size);
    kept.lists[index] = block->next;
    kept.bytes -= size_at(index);
    return block;
}

void *recycler_calloc(size_t size)
{
    return memset(recycler_malloc(size), 0, size);
}

void recycler_free(void *block)
{
    size_t size = malloc_usable_size(block);

    if (size < SMALLEST || size >= size_at(SIZE_COUNT) || kept.bytes + size > MAX_KEPT_BYTES) {
        free(block);
        return;
    }

    size_t index = (size - SMALLEST) / STEP;

    ((struct block *)block)->next = kept.lists[index];
    kept.lists[index] = block;
    kept.bytes += size_at(index);
}
