/* Keeps lanes on their roads, and roads in the order of their fronts. */
#include "scheduler/roads.h"

#include "base/memory.h"
#include "scheduler/profiles.h"

#include <stdlib.h>

static uint64_t hash_road(const struct lane *lane)
{
    uint64_t hash = hash_number((uintptr_t)lane->executor);

    for (size_t i = 0; i < lane->shape->count; i++)
        hash = hash_number(hash + (uintptr_t)lane->shape->demands[i].pool);
    return hash;
}

static bool is_road_for(const struct road *road, const struct lane *lane)
{
    if (road->executor != lane->executor || road->pool_count != lane->shape->count)
        return false;
    for (size_t i = 0; i < road->pool_count; i++) {
        if (road->pools[i] != lane->shape->demands[i].pool)
            return false;
    }
    return true;
}

static struct road *road_new(const struct lane *lane)
{
    const struct shape *shape = lane->shape;
    struct road *road = xmalloc(sizeof *road + shape->count * sizeof(struct pool *));

    *road = (struct road){ .refs = 1, .executor = lane->executor, .pool_count = shape->count };
    for (size_t i = 0; i < shape->count; i++)
        road->pools[i] = shape->demands[i].pool;
    return road;
}

struct road *road_ref(struct scheduler *scheduler, const struct lane *lane)
{
    uint64_t hash = hash_road(lane);
    struct table_link *link = table_find(&scheduler->roads, hash);

    for (; link; link = table_find_next(link)) {
        struct road *road = CONTAINER_OF(link, struct road, link);

        if (is_road_for(road, lane)) {
            road->refs++;
            return road;
        }
    }

    struct road *road = road_new(lane);

    table_insert(&scheduler->roads, &road->link, hash);
    return road;
}

void road_unref(struct scheduler *scheduler, struct road *road)
{
    if (--road->refs > 0)
        return;
    table_remove(&scheduler->roads, &road->link);
    free(road);
}

static void contend(struct scheduler *scheduler, struct road *road)
{
    road->waiter.order = road_front(road)->waiter.order;
    waiter_join(&scheduler->contending, &road->waiter);
}

void road_join(struct scheduler *scheduler, struct lane *lane)
{
    struct road *road = lane->road;
    bool was_contending = road->lanes.first != NULL;

    waiter_join(&road->lanes, &lane->waiter);
    if (road_front(road) != lane)
        return;
    if (was_contending)
        waiter_leave(&scheduler->contending, &road->waiter);
    contend(scheduler, road);
    survey_again(scheduler);
}

void road_leave(struct scheduler *scheduler, struct lane *lane)
{
    struct road *road = lane->road;
    bool was_front = road_front(road) == lane;

    waiter_leave(&road->lanes, &lane->waiter);
    if (!was_front)
        return;
    waiter_leave(&scheduler->contending, &road->waiter);
    if (road->lanes.first)
        contend(scheduler, road);
    survey_again(scheduler);
}
