/* Contexts: a priority queue of tasks, and the threads that run it. */
#ifndef TASKPOOL_CONTEXT_H
#define TASKPOOL_CONTEXT_H

#include <taskpool/executor.h>

TP_BEGIN_DECLS

typedef struct tp_context_options {
    size_t size;      /* sizeof(tp_context_options) */
    size_t threads;   /* threads of its own, which start with every signal blocked; default none */
    const char *name; /* those threads' name, cut to 15 bytes; default "taskpool" */
    const tp_allocator *allocator;
} tp_context_options;

/* Returns: 0, -ENOMEM, or -EAGAIN if a thread could not be started. */
int tp_context_new(tp_context **out, const tp_context_options *options);

/* Stop the context, wait for every thread to leave it, and free it. NULL is ignored.
 * Threads: Not from one of its own tasks. */
void tp_context_free(tp_context *context);

/* The executor that queues on this context at this priority. */
tp_executor tp_context_executor(tp_context *context, int priority);

/* Run tasks on the calling thread until the context is stopped, blocking while there are none.
 *
 * Threads: Any number at once.
 * Returns: 0 once stopped, -ENOMEM, or -EDEADLK from one of its own tasks or from a coroutine.
 */
int tp_context_run(tp_context *context);

/* Run tasks on the calling thread until no work is left, as tp_context_drain counts it, or the time
 * is up. A task is never interrupted, and one that is ready runs even with a timeout of 0.
 *
 * Returns: 0 when no work is left, -ETIMEDOUT, -ESHUTDOWN, or the errors of tp_context_run.
 */
int tp_context_run_for(tp_context *context, int64_t timeout_ns);

/* Wait, running nothing, until no work is left: no task is queued or running, and no work guard is
 * held. Pending timers, waiting conditionals and unfinished coroutines each hold a guard. The
 * context stays usable.
 *
 * Returns: 0, -ETIMEDOUT, -ESHUTDOWN if it is stopped, or -EDEADLK from one of its own tasks.
 */
int tp_context_drain(tp_context *context, int64_t timeout_ns);

/* Take and drop a work guard, which stands for work that is under way somewhere else. Drop each
 * once, before the context is freed. */
void tp_context_hold(tp_context *context);
void tp_context_release(tp_context *context);

/* Refuse new tasks for good, discard the waiting ones, and make every run return once its current
 * task has. Does not wait for that.
 *
 * Threads: Any, even one of its own tasks. The discard callbacks run on the calling thread.
 */
void tp_context_stop(tp_context *context);

/* Wait until the context is stopped and no thread runs it. After a success, tp_context_free does
 * not block. After a timeout a program may exit without freeing the context.
 *
 * Returns: 0, -ETIMEDOUT, or -EDEADLK from one of its own tasks.
 */
int tp_context_join(tp_context *context, int64_t timeout_ns);

/* How many threads are running a task at this moment. */
size_t tp_context_busy_threads(tp_context *context);

TP_END_DECLS

#endif
