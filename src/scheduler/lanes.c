/* Keeps jobs in their lanes, and lanes in the order of their heads. */
#include "scheduler/lanes.h"

#include "base/memory.h"
#include "scheduler/claims.h"
#include "scheduler/executors.h"
#include "scheduler/named_pool.h"
#include "scheduler/profiles.h"
#include "scheduler/runs.h"

#include <stdlib.h>

struct job *lane_head(const struct lane *lane)
{
    if (lane->lender)
        return CONTAINER_OF(lane->jobs.first, struct call, waiter.node)->job;
    return job_at(lane->jobs.first);
}

struct lane *lane_of_loan(const struct job *job)
{
    struct lane *lane = job->ties && job->ties->call ? job->ties->call->lane : NULL;

    return lane && !lane->lender->run->borrower ? lane : NULL;
}

enum bar lane_bar(const struct lane *lane, size_t *position)
{
    const struct shape *shape = lane->shape;

    if (lane->executor->paused)
        return BAR_EXECUTOR_PAUSED;
    for (size_t i = 0; i < shape->count; i++) {
        const struct demand *demand = &shape->demands[i];

        *position = i;
        if (pool_of(demand)->paused)
            return BAR_POOL_PAUSED;
        if (lane->demands[i].units > 0 && demand->units > demand->pool->size)
            return BAR_TOO_LARGE;
    }
    return shape->function && shape->function->claim_count == 0 ? BAR_NO_CLAIM : BAR_NONE;
}

static void unfile(struct scheduler *scheduler, struct lane *lane)
{
    if (lane->home != &scheduler->barred)
        survey_again(scheduler);
    waiter_leave(lane->home, &lane->waiter);
    list_remove(&lane->reserving);
    lane->verdict = VERDICT_NONE;
}

static void file(struct scheduler *scheduler, struct lane *lane)
{
    const struct waiter *head = waiter_first(&lane->jobs);
    const struct run *lender = lane->lender ? run_of(lane->lender) : NULL;
    size_t position;

    lane->needs_place = !loan_has_place(lender, lane->executor);
    for (size_t i = 0; i < lane->shape->count; i++)
        lane->demands[i] = loan_shortfall(lender, &lane->shape->demands[i]);

    if (lane_bar(lane, &position) != BAR_NONE) {
        lane->home = &scheduler->barred;
    } else {
        lane->home = lane->lender ? &scheduler->borrowing : &scheduler->contending;
        survey_again(scheduler);
    }
    lane->waiter.rank = head->rank;
    lane->waiter.order = head->order;
    waiter_join(lane->home, &lane->waiter);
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

    /* The few ordinary lanes are looked for most. */
    if (lender)
        list_append(&shape->lanes, &lane->in_shape);
    else
        list_prepend(&shape->lanes, &lane->in_shape);
    return lane;
}

struct lane *lane_join(struct scheduler *scheduler, struct job *job, struct job *lender,
                       struct waiter *waiter)
{
    struct lane *lane = lane_find(scheduler, job, lender);

    if (!lane)
        lane = lane_new(scheduler, job, lender);
    waiter_join(&lane->jobs, waiter);
    if (waiter_first(&lane->jobs) != waiter)
        return lane;
    if (lane->home)
        unfile(scheduler, lane);
    file(scheduler, lane);
    return lane;
}

void lane_leave(struct scheduler *scheduler, struct lane *lane, struct waiter *waiter)
{
    bool was_head = waiter_first(&lane->jobs) == waiter;

    waiter_leave(&lane->jobs, waiter);
    if (!was_head)
        return;
    unfile(scheduler, lane);
    if (lane->jobs.first) {
        file(scheduler, lane);
    } else {
        list_remove(&lane->in_shape);
        free(lane);
    }
}
