/* A sorted array, cut into blocks so that a change moves little of it.
 *
 * A job that gets its queue's turn joins in the middle. A tree would pass through some twenty other
 * jobs on the way there, each a miss of the processor's caches; this touches none. */
#include "scheduler/lineup.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_KEYS 128

struct block {
    lineup_key bound; /* none of its keys is above this, and all of the next block's are */
    lineup_key *keys;
    size_t count;
    size_t capacity;
};

/* The block that has the key, or would take it. The last one takes all that the others do not. */
static struct block *find_block(const struct lineup *lineup, lineup_key key)
{
    struct block *block = lineup->blocks;

    for (size_t count = lineup->count; count > 1; count -= count / 2)
        block += block[count / 2 - 1].bound < key ? count / 2 : 0;
    return block;
}

/* How many of the block's keys are below this one. */
static size_t find_position(const struct block *block, lineup_key key)
{
    size_t position = 0;

    while (position < block->count && block->keys[position] < key)
        position++;
    return position;
}

static struct block *insert_block(struct lineup *lineup, size_t at)
{
    lineup->blocks =
        array_reserve(lineup->blocks, &lineup->capacity, lineup->count + 1, sizeof *lineup->blocks);

    struct block *block = &lineup->blocks[at];

    memmove(block + 1, block, (lineup->count++ - at) * sizeof *block);
    *block = (struct block){ .bound = UINT64_MAX };
    return block;
}

static void remove_block(struct lineup *lineup, struct block *block)
{
    size_t at = block - lineup->blocks;

    free(block->keys);
    memmove(block, block + 1, (--lineup->count - at) * sizeof *block);
    if (lineup->count == 0) {
        free(lineup->blocks);
        *lineup = (struct lineup){ 0 };
    }
}

/* Moves all but the first kept keys of a block to a new one after it. */
static void split(struct lineup *lineup, size_t at, size_t kept)
{
    struct block *upper = insert_block(lineup, at + 1);
    struct block *lower = upper - 1;

    upper->bound = lower->bound;
    upper->count = lower->count - kept;
    upper->keys = array_reserve(NULL, &upper->capacity, BLOCK_KEYS, sizeof *upper->keys);
    memcpy(upper->keys, lower->keys + kept, upper->count * sizeof *upper->keys);
    lower->count = kept;
    lower->bound = lower->keys[kept - 1];
}

void lineup_add(struct lineup *lineup, lineup_key key)
{
    struct block *block = lineup->count > 0 ? find_block(lineup, key) : insert_block(lineup, 0);

    if (block->count == BLOCK_KEYS) {
        /* Keys that come in order leave full blocks behind them. */
        bool is_last = key > block->keys[BLOCK_KEYS - 1];

        split(lineup, block - lineup->blocks, is_last ? BLOCK_KEYS : BLOCK_KEYS / 2);
        block = find_block(lineup, key);
    }

    size_t at = block->count++;

    /* No binary search: in a cold block, each of its steps would wait for memory. */
    block->keys = array_reserve(block->keys, &block->capacity, block->count, sizeof key);
    for (; at > 0 && block->keys[at - 1] > key; at--)
        block->keys[at] = block->keys[at - 1];
    block->keys[at] = key;
}

void lineup_remove(struct lineup *lineup, lineup_key key)
{
    struct block *block = key == lineup_first(lineup) ? lineup->blocks : find_block(lineup, key);
    size_t at = find_position(block, key);

    memmove(&block->keys[at], &block->keys[at + 1], (--block->count - at) * sizeof key);
    if (block->count == 0)
        remove_block(lineup, block);
}

lineup_key lineup_peek(const struct lineup *lineup, size_t position)
{
    const struct block *first = lineup->blocks;

    return first && position < first->count ? first->keys[position] : 0;
}

lineup_key lineup_first(const struct lineup *lineup)
{
    return lineup_peek(lineup, 0);
}

lineup_key lineup_after(const struct lineup *lineup, lineup_key key)
{
    if (lineup->count == 0)
        return 0;

    const struct block *block = find_block(lineup, key + 1);
    size_t at = find_position(block, key + 1);

    if (at < block->count)
        return block->keys[at];
    return block + 1 < lineup->blocks + lineup->count ? block[1].keys[0] : 0;
}
