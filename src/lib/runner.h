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
    int64_t deadline;     /* of its run */
    struct runner *outer; /* the run that this one is nested in */
    int64_t last_wait_ns; /* for a task */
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

static inline bool runner_has_mail(struct runner *runner)
{
    return load_relaxed(&runner->inbox_top) != NO_PRIORITY;
}

/* Whether this thread's runner has something more urgent to do, or is to stop. */
static inline bool runner_has_more_urgent(struct runner *runner, int priority)
{
    return load_relaxed(&runner->context->top) > priority ||
           task_queue_top(&runner->pinned) > priority ||
           load_relaxed(&runner->inbox_top) > priority;
}

int runner_grow_deferred(struct runner *runner) CORE_SYMBOL(runner_grow_deferred);

/* Keep a task until the current one returns. Returns 0, -ESHUTDOWN or -ENOMEM. */
static inline int runner_defer(struct runner *runner, int priority, const tp_task *task)
{
    if (context_stopped(runner->context))
        return -ESHUTDOWN;
    if (runner->deferred_count == runner->deferred_capacity && runner_grow_deferred(runner))
        return -ENOMEM;
    runner->deferred[runner->deferred_count++] =
        (struct deferred_task){ task_copy(task), priority };
    return 0;
}

/* Queue a task for task->runner, from any thread. It cannot fail. */
void runner_pin(struct pinned_task *task) CORE_SYMBOL(runner_pin);

/* Likewise from the runner's own thread, behind what it has deferred too. */
void runner_pin_last(struct pinned_task *task) CORE_SYMBOL(runner_pin_last);

/* What the runner would take next if task, which it is running, were pinned last: task itself, or
 * another of its priority. NULL if it might be anything else. */
static inline struct pinned_task *runner_peek_rival(struct pinned_task *task)
{
    struct runner *runner = task->runner;
    struct task_queue *pinned = &runner->pinned;

    if (runner->deferred_count || runner_has_mail(runner) ||
        load_relaxed(&runner->context->top) >= task->priority ||
        task_queue_top(pinned) > task->priority || context_alarm_is_due(runner->context) ||
        sync_expired(runner->deadline))
        return NULL;
    if (task_queue_top(pinned) < task->priority)
        return task;
    return task_queue_peek(pinned)->arg;
}

/* Pin task last, and take that other one for the caller to run. Returns 0 or -ENOMEM. */
static inline int runner_swap_with_rival(struct pinned_task *task)
{
    struct task_queue *pinned = &task->runner->pinned;
    int err = task_queue_push(pinned, task->priority, &(tp_task){ .run = task->run, .arg = task });

    if (!err)
        task_queue_pop(pinned);
    return err;
}

/* With the lock held: take a runner off the sleepers. Returns what to pass to sync_wake. */
atomic_uint *runner_rouse(struct runner *runner) CORE_SYMBOL(runner_rouse);

/* End a change that may have left work with nobody to see to it: unlock, and wake a sleeper if so.
 * The work may be done, and the context freed, before this returns. */
static inline void runner_unlock_and_call_for_help(tp_context *context)
{
    bool needs_help = !context->searching && context->sleepers &&
                      (context->queue.top || context_needs_timekeeper(context));
    atomic_uint *helper = needs_help ? runner_rouse(context->sleepers) : NULL;

    spin_unlock(&context->lock);
    sync_wake(helper);
}
