/* A road is the lanes of one executor whose jobs need the same pools, in whatever amounts and for
 * whatever function. What stops the lane in front stops them all, since a job that is stopped at a
 * pool leaves none of it to later ones. So a thousand weights cost a survey no more than one. */
#pragma once

#include "scheduler/lanes.h"

struct road {
    struct table_link link;
    size_t refs;
    struct tree lanes;    /* those that are not barred, in the order of their heads */
    struct waiter waiter; /* contending while it has any, and ranked as its front is */
    const struct executor *executor;
    size_t pool_count;
    const struct pool *pools[];
};

static inline struct road *road_at(const struct tree_node *node)
{
    return CONTAINER_OF(node, struct road, waiter.node);
}

static inline struct lane *road_front(const struct road *road)
{
    return lane_at(road->lanes.first);
}

/* Finds or makes the road for a lane. */
struct road *road_ref(struct scheduler *scheduler, const struct lane *lane);
void road_unref(struct scheduler *scheduler, struct road *road);

/* A lane contends from the first of these calls to the second. */
void road_join(struct scheduler *scheduler, struct lane *lane);
void road_leave(struct scheduler *scheduler, struct lane *lane);
