/* Says why a job waits, and what would help. Other jobs are named by id alone, since they may be
 * another user's. */
#include "job/units.h"
#include "scheduler/claims.h"
#include "scheduler/dependencies.h"
#include "scheduler/executors.h"
#include "scheduler/lanes.h"
#include "scheduler/named_pool.h"
#include "scheduler/profiles.h"
#include "scheduler/queues.h"
#include "scheduler/roads.h"
#include "scheduler/runs.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define MAX_NAMED 3 /* jobs in one text */

const char *const reason_kind_names[REASON_KIND_COUNT] = {
    [REASON_HELD] = "held",         [REASON_DELAY] = "delay",
    [REASON_BACKOFF] = "backoff",   [REASON_DEPENDENCY] = "dependency",
    [REASON_QUEUE] = "queue",       [REASON_PAUSED] = "paused",
    [REASON_EXECUTOR] = "executor", [REASON_POOL] = "pool",
    [REASON_RATE] = "rate",         [REASON_WORKER] = "worker",
    [REASON_STORAGE] = "storage",
};

struct inquiry {
    const struct scheduler *scheduler;
    const struct job *job;
    const struct lane *lane;  /* that it would start from, or NULL */
    const struct lane *front; /* that was judged for it: its own, or the first on its road */
    struct moment now;
    struct reason *reason;
};

static PRINTF_LIKE(2, 3) void say(const struct inquiry *inquiry, const char *format, ...)
{
    char *text = inquiry->reason->text;
    size_t length = strlen(text);
    va_list args;

    va_start(args, format);
    vsnprintf(text + length, sizeof inquiry->reason->text - length, format, args);
    va_end(args);
}

static void say_duration(const struct inquiry *inquiry, int64_t duration_us)
{
    char text[UNITS_TEXT_SIZE];

    say(inquiry, "%s", duration_format(MAX(duration_us, 0), text));
}

/* Returns whether there is room for more. */
static bool blame(const struct inquiry *inquiry, job_id id)
{
    struct reason *reason = inquiry->reason;
    bool is_new = id != id_of(inquiry->job);

    for (size_t i = 0; i < reason->job_count; i++)
        is_new &= reason->jobs[i] != id;
    if (is_new && reason->job_count < REASON_MAX_JOBS)
        reason->jobs[reason->job_count++] = id;
    return reason->job_count < REASON_MAX_JOBS;
}

/* A running job may be waiting for a child of its own, which is how circular waits come about. */
static void say_job(const struct inquiry *inquiry, const struct job *job)
{
    say(inquiry, "job %" PRIu64 " (%s", id_of(job),
        job->held ? "held" : job_state_names[job->state]);
    if (job->state == JOB_RUNNING) {
        say(inquiry, " ");
        say_duration(inquiry, inquiry->now.wall_us - job->since_us);
    }
    if (job->state == JOB_RUNNING && job->ties && !list_is_empty(&job->ties->calls)) {
        const struct job *child = CONTAINER_OF(job->ties->calls.next, struct call, in_parent)->job;

        if (job->profile->account != inquiry->job->profile->account)
            say(inquiry, ", with a child waiting");
        else if (id_of(job) == inquiry->job->profile->parent)
            say(inquiry, ", this job's parent");
        else
            say(inquiry, ", with its child %" PRIu64 " waiting", id_of(child));
    }
    say(inquiry, ")");
    blame(inquiry, id_of(job));
}

/* Names the jobs blamed so far. */
static void say_blamed(const struct inquiry *inquiry)
{
    const struct reason *reason = inquiry->reason;
    size_t count = MIN(reason->job_count, MAX_NAMED);

    for (size_t i = 0; i < count; i++) {
        const struct job *job = scheduler_find(inquiry->scheduler, reason->jobs[i]);

        if (i > 0)
            say(inquiry, i + 1 == reason->job_count ? " and " : ", ");
        if (job)
            say_job(inquiry, job);
        else
            say(inquiry, "job %" PRIu64 " (removed)", reason->jobs[i]);
    }
    if (reason->job_count > count)
        say(inquiry, " and more");
}

static void say_whom(const struct inquiry *inquiry, const struct job *job)
{
    if (job == inquiry->job)
        say(inquiry, "this job");
    else
        say(inquiry, "job %" PRIu64, id_of(job));
    blame(inquiry, id_of(job));
}

static bool explain_hold(const struct inquiry *inquiry)
{
    if (!inquiry->job->held)
        return false;
    inquiry->reason->kind = REASON_HELD;
    say(inquiry, "is held; \"taskpool release %" PRIu64 "\" lets it go", id_of(inquiry->job));
    return true;
}

static bool explain_timer(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    int64_t clock_us = job->timer == TIMER_AT ? inquiry->now.wall_us : inquiry->now.mono_us;

    if (job->timer == TIMER_NONE)
        return false;
    inquiry->reason->kind = job->timer == TIMER_BACKOFF ? REASON_BACKOFF : REASON_DELAY;
    if (job->timer == TIMER_BACKOFF)
        say(inquiry, "attempt %" PRIu32 " failed; retry %" PRIu32 " of %" PRIu32 " is due in ",
            job->attempts, job->retried, job->profile->retries);
    else
        say(inquiry, job->timer == TIMER_AT ? "its time comes in " : "its delay ends in ");
    say_duration(inquiry, job->waiter.rank - clock_us);
    return true;
}

static bool explain_dependencies(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    bool all_must_succeed = true;

    if (dependencies_are_met(job))
        return false;
    inquiry->reason->kind = REASON_DEPENDENCY;
    if (dependencies_fault(job))
        blame(inquiry, dependencies_fault(job));
    list_for_each(link, &job->ties->dependencies[STANDING_PENDING]) {
        all_must_succeed &= !edge_at(link)->any;
        if (!blame(inquiry, edge_at(link)->other_id))
            break;
    }
    say(inquiry, "waits for ");
    say_blamed(inquiry);
    say(inquiry, all_must_succeed ? " to succeed" : " to end");
    return true;
}

static bool explain_queue(const struct inquiry *inquiry)
{
    const struct queue *queue = inquiry->job->queue;

    if (inquiry->lane || !queue)
        return false;
    inquiry->reason->queue = queue->name.text;
    if (queue->paused) {
        inquiry->reason->kind = REASON_PAUSED;
        say(inquiry, "queue %s is paused; \"taskpool resume --queue\" lets it go on",
            queue->name.text);
        return true;
    }

    inquiry->reason->kind = REASON_QUEUE;
    list_for_each(link, &queue->running)
        blame(inquiry, id_of(CONTAINER_OF(link, struct run, in_queue)->job));
    blame(inquiry, id_of(queue->head));

    const struct tree_node *ahead = queue->head == inquiry->job ? NULL : queue->turns.line.first;

    for (; ahead && ahead != &inquiry->job->seat[0].node; ahead = tree_next(ahead)) {
        if (!blame(inquiry, id_of(job_in_seat(ahead))))
            break;
    }
    say(inquiry, "waits for its turn in queue %s, behind ", queue->name.text);
    say_blamed(inquiry);
    return true;
}

static bool explain_storage(const struct inquiry *inquiry)
{
    if (!inquiry->scheduler->storage_failed)
        return false;
    inquiry->reason->kind = REASON_STORAGE;
    say(inquiry, "nothing starts until the daemon can write to its store again; is the disk full?");
    return true;
}

static bool explain_pause(const struct inquiry *inquiry)
{
    if (!inquiry->scheduler->paused || inquiry->lane->lender)
        return false;
    inquiry->reason->kind = REASON_PAUSED;
    say(inquiry, "everything is paused; \"taskpool resume\" lets jobs start");
    return true;
}

/* Begins a reason that is about one of the job's needs, and returns that pool. */
static const struct named_pool *say_need(const struct inquiry *inquiry, size_t position)
{
    const struct demand *demand = &inquiry->lane->shape->demands[position];
    const struct named_pool *pool = pool_of(demand);

    inquiry->reason->kind = REASON_POOL;
    if (named_pool_cluster(pool)) {
        say(inquiry, "needs a place on cluster %s", named_pool_cluster(pool));
        if (pool->exists)
            say(inquiry, ", whose limit is %zu", pool->core.size);
    } else {
        inquiry->reason->pool = pool->name.text;
        say(inquiry, "needs %zu of %s", demand->units, pool->name.text);
    }
    return pool;
}

static void explain_too_large(const struct inquiry *inquiry, size_t position)
{
    const struct named_pool *pool = say_need(inquiry, position);

    if (named_pool_cluster(pool))
        say(inquiry, pool->exists ? "; raise that" : ", which is no longer configured");
    else if (pool->exists)
        say(inquiry, ", which has shrunk to %zu; enlarge the pool, or cancel the job",
            pool->core.size);
    else
        say(inquiry, ", which no longer exists; make the pool again, or cancel the job");
}

static bool explain_bar(const struct inquiry *inquiry)
{
    const struct lane *lane = inquiry->lane;
    struct reason *reason = inquiry->reason;
    size_t position = 0;

    switch (lane_bar(lane, &position)) {
    case BAR_NONE:
        return false;
    case BAR_EXECUTOR_PAUSED:
        reason->kind = REASON_PAUSED;
        reason->executor = lane->executor->settings.name;
        say(inquiry, "executor %s is paused; \"taskpool resume --executor %s\" lets it go on",
            reason->executor, reason->executor);
        break;
    case BAR_POOL_PAUSED:
        reason->kind = REASON_PAUSED;
        reason->pool = pool_of(&lane->demands[position])->name.text;
        say(inquiry, "pool %s is paused; \"taskpool resume --pool %s\" lets it go on", reason->pool,
            reason->pool);
        break;
    case BAR_TOO_LARGE:
        explain_too_large(inquiry, position);
        break;
    case BAR_NO_CLAIM:
        reason->kind = REASON_WORKER;
        say(inquiry, "waits for a worker to claim %s", lane->shape->function->name.text);
        break;
    }
    return true;
}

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

static void mention_loan(const struct inquiry *inquiry)
{
    const struct call *call = inquiry->job->ties ? inquiry->job->ties->call : NULL;
    const struct run *borrower = call && call->lane ? call->lane->lender->run->borrower : NULL;

    if (!borrower)
        return;
    say(inquiry, "; its parent's loan is with ");
    say_whom(inquiry, borrower->job);
}

static bool explain_verdict(const struct inquiry *inquiry)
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

/* Each returns false if it has nothing to say. A job that passes the first four is in a lane. */
static bool (*const explanations[])(const struct inquiry *) = {
    explain_hold,    explain_timer, explain_dependencies, explain_queue,
    explain_storage, explain_pause, explain_bar,          explain_verdict,
};

void scheduler_reason(const struct scheduler *scheduler, const struct job *job, struct moment now,
                      struct reason *reason)
{
    struct inquiry inquiry = {
        .scheduler = scheduler,
        .job = job,
        .lane = lane_of_loan(job),
        .now = now,
        .reason = reason,
    };

    if (!inquiry.lane && job->spot == SPOT_READY)
        inquiry.lane = lane_find(scheduler, job, NULL);
    if (inquiry.lane && !inquiry.lane->barred)
        inquiry.front = inquiry.lane->road ? road_front(inquiry.lane->road) : inquiry.lane;
    *reason = (struct reason){ 0 };
    for (size_t i = 0; i < ARRAY_LEN(explanations) && !explanations[i](&inquiry); i++)
        continue;
    mention_loan(&inquiry);
}
