/* Each thread keeps a list of freed blocks for each size. */
#include "base/recycler.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* glibc's blocks have 24 usable bytes, or 40, or 56, and so on. */
#define SMALLEST 24
#define STEP 16
#define SIZE_COUNT 48

/* For each size. AddressSanitizer must see every free. */
#ifdef __SANITIZE_ADDRESS__
#define MAX_KEPT_BYTES 0
#else
#define MAX_KEPT_BYTES (4 << 20)
#endif

struct block {
    struct block *next;
};

/* A bin keeps no more blocks than it has lacked, or it would fill up with those that another thread
 * allocates and this one only frees. */
static _Thread_local struct bin {
    struct block *first;
    size_t count;
    size_t misses;
} bins[SIZE_COUNT];

void *recycler_malloc(size_t size)
{
    size_t index = size <= SMALLEST ? 0 : (size - SMALLEST + STEP - 1) / STEP;

    if (index >= SIZE_COUNT)
        return xmalloc(size);
    if (!bins[index].first) {
        bins[index].misses++;
        return xmalloc(size);
    }

    struct block *block = bins[index].first;

    bins[index].first = block->next;
    bins[index].count--;
    return block;
}

void *recycler_calloc(size_t size)
{
    return memset(recycler_malloc(size), 0, size);
}

static bool has_room(const struct bin *bin, size_t size)
{
    return bin->count < bin->misses && (bin->count + 1) * size <= MAX_KEPT_BYTES;
}

void recycler_free(void *pointer)
{
    struct block *block = pointer;
    size_t size = malloc_usable_size(block);
    size_t index = size < SMALLEST ? SIZE_COUNT : (size - SMALLEST) / STEP;

    if (index >= SIZE_COUNT || !has_room(&bins[index], size)) {
        free(block);
        return;
    }
    block->next = bins[index].first;
    bins[index].first = block;
    bins[index].count++;
}
