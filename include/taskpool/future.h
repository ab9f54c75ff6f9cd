/* Futures: the outcome of work that has been started, and the handle by which to cancel it.
 *
 * An outcome is a status, 0 or a negative errno, and a value. Wherever a function takes a
 * `tp_future **out`, it gives the caller one reference, and out may be NULL if the outcome is not
 * wanted. A future may outlive its context or pool.
 */
#ifndef TASKPOOL_FUTURE_H
#define TASKPOOL_FUTURE_H

#include <taskpool/executor.h>

TP_BEGIN_DECLS

typedef struct tp_future tp_future;

/* Work with an outcome. It returns the status and may set *value, which starts as NULL. The library
 * never looks into a value, or frees one. */
typedef int tp_work_fn(void *arg, void **value);

/* As tp_work_fn, but given an earlier outcome: its status, and its value in *value. */
typedef int tp_then_fn(void *arg, int status, void **value);

/* Package fn as a task and submit it. If it never runs, the status is -ECANCELED when it was
 * cancelled, and -ESHUTDOWN when the executor discarded it.
 *
 * Ownership: Keep arg alive until the future is complete.
 * Returns:   As tp_submit.
 */
int tp_async(tp_executor executor, tp_mode mode, tp_work_fn *fn, void *arg, tp_future **out);

/* Post fn to the executor once future is complete, whatever its status. *out is fn's outcome; if fn
 * never runs, its status is as for tp_async, or the error with which the executor refused it.
 *
 * Ownership: You may drop your reference to future at once. Keep the executor and arg valid until
 *            *out is complete.
 * Returns:   0, -ENOMEM, -EINVAL (no function).
 */
int tp_future_then(tp_future *future, tp_executor executor, tp_then_fn *fn, void *arg,
                   tp_future **out);

/* A future for the program itself to complete. If it is cancelled first, or its last reference is
 * dropped, its status is -ECANCELED. */
int tp_future_new(tp_future **out, const tp_allocator *allocator);

/* Returns: 0, -EALREADY (the first outcome stands), -EINVAL (not made by tp_future_new). */
int tp_future_complete(tp_future *future, int status, void *value);

/* Wait for the future to be complete. A coroutine is suspended; any other caller blocks its thread.
 *
 * Returns: 0 once complete, whatever its status. -ETIMEDOUT. -ECANCELED if the caller is a
 *          coroutine that has been cancelled.
 */
int tp_future_wait(tp_future *future, int64_t timeout_ns);

/* Wait with no limit, then return the status, and set *value if that is 0. value may be NULL. An
 * error of tp_future_wait is returned in place of the status. */
int tp_future_get(tp_future *future, void **value);

/* Ask for the work to be cancelled, without waiting. Work that has not begun never will, and its
 * status is -ECANCELED. Work that has begun still decides its own outcome.
 *
 * Threads: The callbacks of work that had not begun may run on the calling thread.
 */
void tp_future_cancel(tp_future *future);

/* Take and drop a reference. Dropping the last does not cancel the work; NULL is ignored. */
tp_future *tp_future_ref(tp_future *future);
void tp_future_unref(tp_future *future);

TP_END_DECLS

#endif
