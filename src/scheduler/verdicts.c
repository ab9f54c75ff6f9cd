/* Finds who holds the place, start or units that a job lacks, and for whom the rest is set aside.
 */
#include "scheduler/verdicts.h"

#include "scheduler/executors.h"
#include "scheduler/lanes.h"
#include "scheduler/named_pool.h"
#include "scheduler/profiles.h"
#include "scheduler/runs.h"

#include <inttypes.h>

/* The lanes that had set something aside by the time that the job's own was judged, and then that
 * one: pass NULL for the first. A borrower heeds no other. */
static const struct lane *next_reserving(const struct inquiry *inquiry, const struct lane *previous)
{
    const struct list *all = &inquiry->scheduler->reserving;
    const struct list *link = previous ? previous->reserving.next : all->next;

    for (; link != all; link = link->next) {
        const struct lane *lane = CONTAINER_OF(link, struct lane, reserving);

        if (lane == inquiry->front ||
            (!inquiry->front->lender && lane->judged < inquiry->front->judged))
            return lane;
    }
    return NULL;
}

/* The first job for which a start or units of this pool are set aside, or NULL. */
static const struct job *find_reserver(const struct inquiry *inquiry, const struct pool *pool,
                                       bool rate)
{
    const struct lane *lane = NULL;

    while ((lane = next_reserving(inquiry, lane))) {
        size_t position = shape_position(lane->shape, pool);

        if (position < lane->shape->count &&
            pools_sets_aside(lane->demands, position, rate, &lane->obstacle))
            return lane->head;
    }
    return NULL;
}

static void explain_no_place(const struct inquiry *inquiry)
{
    const struct executor *executor = inquiry->lane->executor;
    const struct lane *lane = NULL;

    inquiry->reason->kind = REASON_EXECUTOR;
    inquiry->reason->executor = executor->settings.name;
    say(inquiry, "executor %s has a limit of %" PRId64, executor->settings.name,
        executor->settings.limit);
    list_for_each(link, &executor->runs) {
        if (!blame(inquiry, id_of(CONTAINER_OF(link, struct run, in_executor)->job)))
            break;
    }
    if (executor->running > 0) {
        say(inquiry, "; it is running ");
        say_blamed(inquiry);
    }
    while (executor->places < executor->settings.limit && (lane = next_reserving(inquiry, lane))) {
        if (lane->executor == executor && lane->needs_place) {
            say(inquiry, "; a place is set aside for ");
            say_whom(inquiry, lane->head);
            break;
        }
    }
}

static void explain_rate(const struct inquiry *inquiry)
{
    const struct named_pool *pool =
        pool_of(&inquiry->lane->demands[inquiry->front->obstacle.index]);
    const struct job *reserver = find_reserver(inquiry, &pool->core, true);
    int64_t now_us = inquiry->now.mono_us;

    inquiry->reason->kind = REASON_RATE;
    inquiry->reason->pool = pool->name.text;
    say(inquiry, "pool %s allows a start every ", pool->name.text);
    say_duration(inquiry, pool->core.rate.interval_us);
    if (rate_allowance(&pool->core.rate, now_us) == 0) {
        say(inquiry, "; the next is in ");
        say_duration(inquiry, rate_next_us(&pool->core.rate, now_us) - now_us);
    }
    if (reserver && reserver != inquiry->job) {
        say(inquiry, "; one is set aside for ");
        say_whom(inquiry, reserver);
    }
}

/* What is lent is told once, of the job that lends it. */
static void say_holders(const struct inquiry *inquiry, const struct named_pool *pool)
{
    list_for_each(link, &pool->holdings) {
        const struct run *run = CONTAINER_OF(link, struct holding, in_pool)->run;

        if (loan_units(run->lender, &pool->core) == 0 && !blame(inquiry, id_of(run->job)))
            break;
    }
    say(inquiry, "; ");
    say_blamed(inquiry);
    say(inquiry, " %s %zu", inquiry->reason->job_count == 1 ? "holds" : "hold", pool->core.used);
}

static void explain_units(const struct inquiry *inquiry)
{
    const struct named_pool *pool = say_need(inquiry, inquiry->front->obstacle.index);
    const struct job *reserver = find_reserver(inquiry, &pool->core, false);
    size_t vacant = pool_vacant(&pool->core);
    bool is_used = pool->core.used > 0;

    if (is_used)
        say_holders(inquiry, pool);
    if (!reserver || (vacant == 0 && reserver == inquiry->job))
        return;

    if (vacant == 0)
        say(inquiry, ", and the next to come free is for ");
    else if (!is_used)
        say(inquiry, "; what is free is set aside for ");
    else if (vacant == 1)
        say(inquiry, ", and the other is set aside for ");
    else
        say(inquiry, ", and of the other %zu, what is needed is set aside for ", vacant);
    say_whom(inquiry, reserver);
}

bool explain_verdict(const struct inquiry *inquiry)
{
    const struct lane *lane = inquiry->front;

    if (lane->verdict == VERDICT_NO_PLACE) {
        explain_no_place(inquiry);
    } else if (lane->verdict == VERDICT_OBSTACLE && lane->obstacle.rate) {
        explain_rate(inquiry);
    } else if (lane->verdict == VERDICT_OBSTACLE) {
        explain_units(inquiry);
    } else {
        inquiry->reason->kind = REASON_EXECUTOR;
        inquiry->reason->executor = lane->executor->settings.name;
        say(inquiry, "is ready, and about to be considered");
    }
    blame(inquiry, id_of(lane->head));
    return true;
}
