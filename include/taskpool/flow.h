/* Flows: work that is described first and started later, alone, in series or in parallel.
 *
 * A step is a task, a series or a parallel. It is yours until you start it, append it to another or
 * free it. A task becomes a conditional when it is wrapped in a resource pool or a message queue.
 */
#ifndef TASKPOOL_FLOW_H
#define TASKPOOL_FLOW_H

#include <taskpool/future.h>

TP_BEGIN_DECLS

typedef struct tp_step tp_step;

/* Returns the step's status, or TP_PENDING if tp_step_finish will give it. */
typedef int tp_step_fn(void *arg, tp_step *step);

#define TP_PENDING 1

/* Make a task, which is posted to the executor when it starts. If it never runs, its status is
 * -ECANCELED, the executor's error, or that of its wait.
 *
 * Ownership: Exactly one of run and discard, which may be NULL, will be called. Keep arg and the
 *            executor valid until then.
 * Threads:   discard is called by the thread that finds the task will never run.
 * Returns:   0, -ENOMEM, -EINVAL (no function).
 */
int tp_step_new(tp_step **out, tp_executor executor, tp_step_fn *run, tp_fn *discard, void *arg);

/* Make a step that starts each of its own when the one before has finished. The first to fail gives
 * it its status, and the rest are discarded. */
int tp_series_new(tp_step **out, const tp_allocator *allocator);

/* Make a step that starts all of its own at once. It finishes when they all have, with the status
 * of the first to fail. */
int tp_parallel_new(tp_step **out, const tp_allocator *allocator);

/* Add a step to the end of a series or a parallel, which may be running.
 *
 * Ownership: On success the group owns the step. A group that has started is valid while one of its
 *            steps is unfinished, and while you hold the future that tp_step_start gave for it.
 * Returns:   0, -EALREADY (the group has finished), -EINVAL (group is a task, or step is in a group
 *            already or contains this one).
 */
int tp_step_append(tp_step *group, tp_step *step);

/* The series or parallel that an unfinished step was appended to, or NULL. */
tp_step *tp_step_parent(const tp_step *step);

/* Start a step that is in no group. The future has its status, and no value. Cancelling the future
 * discards every task of the flow that has not begun.
 *
 * Ownership: The step frees itself. Keep what its tasks share alive until the future is complete.
 */
void tp_step_start(tp_step *step, tp_future **out);

/* Finish a task whose function returns TP_PENDING, once, perhaps before it has returned. A drain
 * does not wait for this call, unless you hold a work guard. */
void tp_step_finish(tp_step *step, int status);

/* Discard a step that has not been started or appended, with all that it contains. NULL is ignored.
 */
void tp_step_free(tp_step *step);

TP_END_DECLS

#endif
