/* A runner is one thread's part in a context: it takes tasks, and sleeps when there are none. */
#pragma once

#include "lib/context.h"

/* A task that only one runner may run. Its owner holds a work guard until it has run, and it is
 * forgotten if the context stops. */
struct pinned_task {
    tp_fn *run; /* gets the pinned task itself */
    struct runner *runner;
    int priority;
    struct pinned_task *next;
};

struct deferred_task {
    tp_task task;
    int priority;
};

struct runner {
    tp_context *context;
    pthread_t thread;
    bool is_guest;    /* its thread came in through a run call */
    bool is_joinable; /* its thread is the context's own */
    struct runner *next;

    /* Guarded by the context's lock. */
    struct runner *next_sleeper;
    bool asleep, searching, busy;
    bool until_idle;                       /* it leaves when no work is left */
    struct pinned_task *inbox, *inbox_end; /* pinned by other threads */
    _Atomic int64_t inbox_top;             /* the highest priority there, polled without the lock */
    atomic_uint woken;                     /* it sleeps on this */

    /* Its own thread's alone. */
    struct runner *outer; /* the run that this one is nested in */
    struct deferred_task *deferred;
    size_t deferred_count, deferred_capacity;
    struct task_queue pinned;
};

/* With the lock held: add a runner, for the caller to give a thread. Returns NULL when out of
 * memory. */
struct runner *runner_new(tp_context *context) CORE_SYMBOL(runner_new);
void runner_free(struct runner *runner) CORE_SYMBOL(runner_free);

/* Run tasks on this thread, which is already counted as entered, and then count it out. Returns
 * -ESHUTDOWN, -ETIMEDOUT, or 0 if until_idle is set and no work is left. */
int runner_run(struct runner *runner, bool until_idle, int64_t deadline) CORE_SYMBOL(runner_run);

/* Whether this thread's runner has something more urgent to do, or is to stop. */
static inline bool runner_has_more_urgent(struct runner *runner, int priority)
{
    return load_relaxed(&runner->context->top) > priority ||
           task_queue_top(&runner->pinned) > priority ||
           load_relaxed(&runner->inbox_top) > priority;
}

/* Keep a task until the current one returns. Returns 0 or -ENOMEM. */
int runner_defer(struct runner *runner, int priority, const tp_task *task)
    CORE_SYMBOL(runner_defer);

/* Queue a task for task->runner, from any thread. It cannot fail. */
void runner_pin(struct pinned_task *task) CORE_SYMBOL(runner_pin);

/* Likewise from the runner's own thread, behind what it has deferred too. */
void runner_pin_last(struct pinned_task *task) CORE_SYMBOL(runner_pin_last);

/* With the lock held: take a runner off the sleepers. Returns what to pass to sync_wake. */
atomic_uint *runner_rouse(struct runner *runner) CORE_SYMBOL(runner_rouse);

/* With the lock held, after a change that may have left work with nobody to see to it: rouse a
 * sleeper if so. Returns what to pass to sync_wake once unlocked. */
static inline atomic_uint *runner_call_for_help(tp_context *context)
{
    if (context->searching || !context->sleepers)
        return NULL;
    if (context->queue.top || context_needs_timekeeper(context))
        return runner_rouse(context->sleepers);
    return NULL;
}
