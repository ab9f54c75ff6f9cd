/* Keeps jobs in their lanes, and lanes in the order of their heads. */
#include "scheduler/lanes.h"

#include "base/memory.h"
#include "scheduler/claims.h"
#include "scheduler/executors.h"
#include "scheduler/named_pool.h"
#include "scheduler/profiles.h"
#include "scheduler/roads.h"
#include "scheduler/runs.h"

#include <stdlib.h>

struct lane *lane_of_loan(const struct job *job)
{
    struct lane *lane = job->ties && job->ties->call ? job->ties->call->lane : NULL;

    return lane && !lane->lender->run->borrower ? lane : NULL;
}

enum bar lane_bar(const struct lane *lane, size_t *position)
{
    const struct shape *shape = lane->shape;

    if (lane->executor->paused && lane->needs_place)
        return BAR_EXECUTOR_PAUSED;
    for (size_t i = 0; i < shape->count; i++) {
        const struct demand *demand = &shape->demands[i];

        *position = i;
        if (lane->demands[i].units == 0)
            continue;
        if (pool_of(demand)->paused)
            return BAR_POOL_PAUSED;
        if (demand->units > demand->pool->size)
            return BAR_TOO_LARGE;
    }
    return shape->function && shape->function->claim_count == 0 ? BAR_NO_CLAIM : BAR_NONE;
}

static void unfile(struct scheduler *scheduler, struct lane *lane)
{
    if (lane->barred) {
        waiter_leave(&scheduler->barred, &lane->waiter);
    } else if (lane->lender) {
        waiter_leave(&scheduler->borrowing, &lane->waiter);
        survey_again(scheduler);
    } else {
        road_leave(scheduler, lane);
    }
    list_remove(&lane->reserving);
    lane->verdict = VERDICT_NONE;
}

static void file(struct scheduler *scheduler, struct lane *lane)
{
    const struct run *lender = run_of(lane->lender);
    size_t position;

    lane->waiter.order = lineup_first(&lane->jobs);
    lane->head = scheduler_find(scheduler, lineup_id(lane->waiter.order));
    lane->needs_place = !loan_has_place(lender, lane->executor);
    for (size_t i = 0; i < lane->shape->count; i++)
        lane->demands[i] = loan_shortfall(lender, &lane->shape->demands[i]);
    lane->barred = lane_bar(lane, &position) != BAR_NONE;

    if (lane->barred) {
        waiter_join(&scheduler->barred, &lane->waiter);
    } else if (lane->lender) {
        waiter_join(&scheduler->borrowing, &lane->waiter);
        survey_again(scheduler);
    } else {
        road_join(scheduler, lane);
    }
}

void lanes_review_shape(struct scheduler *scheduler, const struct shape *shape)
{
    list_for_each(link, &shape->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, in_shape);

        unfile(scheduler, lane);
        file(scheduler, lane);
    }
}

void lanes_review(struct scheduler *scheduler)
{
    struct table_link *link = table_walk(&scheduler->shapes, NULL);

    for (; link; link = table_walk(&scheduler->shapes, link))
        lanes_review_shape(scheduler, CONTAINER_OF(link, struct shape, link));
}

struct lane *lane_find(const struct scheduler *scheduler, const struct job *job,
                       const struct job *lender)
{
    const struct executor *executor = executors_band(scheduler, job->priority);

    list_for_each(link, &job->profile->shape->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, in_shape);

        if (lane->executor == executor && lane->lender == lender)
            return lane;
    }
    return NULL;
}

static struct lane *lane_new(struct scheduler *scheduler, const struct job *job, struct job *lender)
{
    struct shape *shape = job->profile->shape;
    struct lane *lane = xmalloc(sizeof *lane + shape->count * sizeof *lane->demands);

    *lane = (struct lane){
        .shape = shape,
        .executor = executors_band(scheduler, job->priority),
        .lender = lender,
    };
    list_init(&lane->reserving);

    if (lender) {
        list_append(&shape->lanes, &lane->in_shape);
    } else {
        /* The few ordinary lanes are looked for most. */
        list_prepend(&shape->lanes, &lane->in_shape);
        lane->road = road_ref(scheduler, lane);
    }
    return lane;
}

static void lane_free(struct scheduler *scheduler, struct lane *lane)
{
    if (lane->road)
        road_unref(scheduler, lane->road);
    list_remove(&lane->in_shape);
    free(lane);
}

struct lane *lane_join(struct scheduler *scheduler, const struct job *job, struct job *lender,
                       lineup_key key)
{
    struct lane *lane = lane_find(scheduler, job, lender);

    if (!lane)
        lane = lane_new(scheduler, job, lender);
    lineup_add(&lane->jobs, key);
    if (lineup_first(&lane->jobs) != key)
        return lane;
    if (lane->head)
        unfile(scheduler, lane);
    file(scheduler, lane);
    return lane;
}

void lane_leave(struct scheduler *scheduler, struct lane *lane, lineup_key key)
{
    bool was_head = lineup_first(&lane->jobs) == key;

    lineup_remove(&lane->jobs, key);
    if (!was_head)
        return;
    unfile(scheduler, lane);
    if (lineup_first(&lane->jobs))
        file(scheduler, lane);
    else
        lane_free(scheduler, lane);
}
