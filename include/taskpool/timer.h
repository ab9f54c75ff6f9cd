/* Timers: tasks that are posted after a delay. */
#ifndef TASKPOOL_TIMER_H
#define TASKPOOL_TIMER_H

#include <taskpool/future.h>

TP_BEGIN_DECLS

/* Post a task once delay_ns has passed. Cancel it with tp_future_cancel, which succeeds until the
 * task begins. The future is complete after run has returned (status 0) or discard has (-ECANCELED,
 * or the executor's error).
 *
 * Ownership: *task is copied. Keep task->arg and the executor valid until run or discard is called.
 * Threads:   The threads of the executor's context keep the time, so a timer is late while all of
 *            them are busy. For an executor with no context, the system executor's threads do.
 * Returns:   As tp_submit.
 */
int tp_post_after(tp_executor executor, int64_t delay_ns, const tp_task *task, tp_future **out);

TP_END_DECLS

#endif
