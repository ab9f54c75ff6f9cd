/* Ready jobs, in the order in which they go. A zeroed lineup is empty and ready. */
#pragma once

#include "job/job.h"

/* A job's rank and then its id, in one number that is never 0. The lowest goes first. */
typedef uint64_t lineup_key;

/* Ranks, which are about twice a priority, take the other 12 bits. */
#define LINEUP_ID_BITS 52
#define LINEUP_LOWEST_RANK (-2048)

struct lineup {
    struct block *blocks;
    size_t count;
    size_t capacity;
};

static inline lineup_key lineup_key_of(int64_t rank, job_id id)
{
    return (lineup_key)(rank - LINEUP_LOWEST_RANK) << LINEUP_ID_BITS | id;
}

static inline job_id lineup_id(lineup_key key)
{
    return key & (((lineup_key)1 << LINEUP_ID_BITS) - 1);
}

void lineup_add(struct lineup *lineup, lineup_key key);

/* The key must be there. An empty lineup holds no memory. */
void lineup_remove(struct lineup *lineup, lineup_key key);

/* The key with this many before it, if that is quick to tell; otherwise 0. */
lineup_key lineup_peek(const struct lineup *lineup, size_t position);

/* Both return 0 if there is none. */
lineup_key lineup_first(const struct lineup *lineup);
lineup_key lineup_after(const struct lineup *lineup, lineup_key key);
