/* Each thread keeps a list of freed blocks for each size. */
#include "base/recycler.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* glibc's blocks have 24 usable bytes, or 40, or 56, and so on. */
#define SMALLEST 24
#define STEP 16
#define SIZE_COUNT 48

/* The limit is for each size, or the blocks that another thread allocates and this one frees would
 * crowd out the rest. AddressSanitizer must see every free. */
#ifdef __SANITIZE_ADDRESS__
#define MAX_KEPT_BYTES 0
#else
#define MAX_KEPT_BYTES (4 << 20)
#endif

struct block {
    struct block *next;
};

static _Thread_local struct bin {
    struct block *first;
    size_t count;
} bins[SIZE_COUNT];

void *recycler_malloc(size_t size)
{
    size_t index = size <= SMALLEST ? 0 : (size - SMALLEST + STEP - 1) / STEP;

    if (index >= SIZE_COUNT || !bins[index].first)
        return xmalloc(size);

    struct block *block = bins[index].first;

    bins[index].first = block->next;
    bins[index].count--;
    return block;
}

void *recycler_calloc(size_t size)
{
    return memset(recycler_malloc(size), 0, size);
}

void recycler_free(void *pointer)
{
    struct block *block = pointer;
    size_t size = malloc_usable_size(block);
    size_t index = size < SMALLEST ? SIZE_COUNT : (size - SMALLEST) / STEP;

    if (index >= SIZE_COUNT || (bins[index].count + 1) * size > MAX_KEPT_BYTES) {
        free(block);
        return;
    }
    block->next = bins[index].first;
    bins[index].first = block;
    bins[index].count++;
}
