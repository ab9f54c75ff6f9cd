/* A place in the line for a pool or a message queue. The line is a struct tree. */
#pragma once

#include "lib/core/tree.h"

#include <stdint.h>

/* It lives inside whatever waits. The lowest rank is first, then the lowest order, then the one
 * that came first. */
struct waiter {
    struct tree_node node;
    int64_t rank;
    uint64_t order;
};

static inline bool waiter_before(const struct tree_node *left, const struct tree_node *right)
{
    const struct waiter *a = CONTAINER_OF(left, const struct waiter, node);
    const struct waiter *b = CONTAINER_OF(right, const struct waiter, node);

    return a->rank != b->rank ? a->rank < b->rank : a->order < b->order;
}

static inline void waiter_join(struct tree *line, struct waiter *waiter)
{
    tree_insert(line, &waiter->node, waiter_before);
}

/* Cancels a wait. The waiter must still be in the line. */
static inline void waiter_leave(struct tree *line, struct waiter *waiter)
{
    tree_remove(line, &waiter->node);
}

/* NULL if nobody waits. */
static inline struct waiter *waiter_first(const struct tree *line)
{
    return line->first ? CONTAINER_OF(line->first, struct waiter, node) : NULL;
}
