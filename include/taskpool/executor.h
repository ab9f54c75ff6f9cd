/* Executors: values that say where a task runs, and how urgently. */
#ifndef TASKPOOL_EXECUTOR_H
#define TASKPOOL_EXECUTOR_H

#include <taskpool/base.h>

TP_BEGIN_DECLS

typedef struct tp_context tp_context;

/* Once a task is accepted, exactly one of run and discard is called with arg. */
typedef struct tp_task {
    tp_fn *run;
    tp_fn *discard; /* may be NULL; called by the thread that finds the task will never run */
    void *arg;
} tp_task;

typedef enum tp_mode {
    /* Queue the task. */
    TP_POST,
    /* Run it before returning, if the caller is a thread of the executor and nothing more urgent
     * waits. Otherwise, and from a coroutine, and beyond TP_MAX_NESTING dispatches, post it. */
    TP_DISPATCH,
    /* From a task of the same context, queue it when that task returns, and wake no other thread
     * for a lone continuation. Otherwise post it. */
    TP_DEFER,
} tp_mode;

#define TP_MAX_NESTING 32

/* What a program fills in to define an executor of its own. */
typedef struct tp_executor_ops {
    size_t size; /* sizeof(tp_executor_ops) */

    /* Copy *task and return 0, or refuse it with a negative errno and call nothing. Only
     * TP_DISPATCH may run it inline; treating every mode as TP_POST is correct. It is called from
     * any thread that submits, rings a timer, completes a future or gives a resource back. */
    int (*submit)(void *self, int priority, tp_mode mode, const tp_task *task);

    /* May be NULL. The context that runs the tasks in the end, for an executor that wraps one. */
    tp_context *(*context)(void *self);
} tp_executor_ops;

/* Copy it freely. It owns nothing, and is valid for as long as self is. */
typedef struct tp_executor {
    const tp_executor_ops *ops;
    void *self;
    int priority; /* larger runs first; equal ones run in the order of submission */
} tp_executor;

/* Whether both have the same target and the same priority. */
bool tp_executor_equal(tp_executor a, tp_executor b);

/* Hand a task to an executor. Never waits for room.
 *
 * Ownership: *task is copied. Keep task->arg alive until run or discard is called.
 * Threads:   The task runs on a thread of the executor, possibly before this call returns.
 * Returns:   0: exactly one of run and discard will be called.
 *            -ESHUTDOWN (stopped), -ENOMEM, -EINVAL (no function, or no such mode), -EAGAIN (the
 *            system executor could not start its threads), or the refusal of a program's own
 *            executor: neither will.
 */
int tp_submit(tp_executor executor, tp_mode mode, const tp_task *task);

/* tp_submit in each mode, for a task with no discard callback. */
int tp_post(tp_executor executor, tp_fn *fn, void *arg);
int tp_dispatch(tp_executor executor, tp_fn *fn, void *arg);
int tp_defer(tp_executor executor, tp_fn *fn, void *arg);

/* The executor that needs no set-up. Dispatching to it runs inline on any thread. Posting uses a
 * pool of one thread for each usable core, started on first use and never stopped. */
tp_executor tp_system_executor(void);

TP_END_DECLS

#endif
