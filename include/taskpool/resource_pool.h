/* Resource pools: a number of units, perhaps each with a resource, that work waits its turn for.
 *
 * Waiters stand in line by priority, then in order of arrival. Nobody overtakes the first, unless
 * it asks for more than the whole pool: then it waits aside until the pool has grown.
 *
 * Below, `resources` is an array of one pointer for each unit. A pool made from a count ignores it,
 * and any other answers NULL with -EINVAL.
 */
#ifndef TASKPOOL_RESOURCE_POOL_H
#define TASKPOOL_RESOURCE_POOL_H

#include <taskpool/flow.h>

TP_BEGIN_DECLS

typedef struct tp_resource_pool tp_resource_pool;

typedef struct tp_resource_pool_options {
    size_t size; /* sizeof(tp_resource_pool_options) */
    bool fifo;   /* hand out the resource that has been idle longest, not the latest returned */

    /* Whether a is handed out before b; fifo then decides only between equals. It is called under a
     * lock, so it must not call the library. */
    bool (*prefer)(void *arg, void *a, void *b);

    /* Given each resource that leaves because the pool has shrunk or closed, by the thread that
     * shrinks it, closes it or gives the resource back. */
    void (*discard)(void *arg, void *resource);

    void *arg;
    const tp_allocator *allocator;
} tp_resource_pool_options;

/* Make a pool from a copy of resources, or from the count alone if that is NULL. */
int tp_resource_pool_new(tp_resource_pool **out, size_t units, void *const *resources,
                         const tp_resource_pool_options *options);

/* Close the pool and give it up. Units that are still out cannot be given back. NULL is ignored. */
void tp_resource_pool_free(tp_resource_pool *pool);

/* End every wait, now and later, with -ESHUTDOWN, and shrink the pool to nothing. */
void tp_resource_pool_close(tp_resource_pool *pool);

/* Make a task a conditional. When it starts it waits for the units, at its executor's priority and
 * holding no thread, and it is posted once resources is filled in. If the wait fails, the task is
 * discarded with the status -ETIMEDOUT, -ECANCELED, or -ESHUTDOWN (the pool closed, or the context
 * stopped).
 *
 * Ownership: If the task runs, the units are yours to give back. If not, the pool has them still.
 *            Keep resources valid until the task is run or discarded.
 * Returns:   0, -ENOMEM, -EINVAL (no units, or step is not a plain task that is still yours).
 */
int tp_resource_pool_wrap(tp_resource_pool *pool, size_t units, void **resources,
                          int64_t timeout_ns, tp_step *step);

/* Wait here for the units. A coroutine is suspended, and waits at its priority; any other caller
 * blocks its thread, and waits at priority 0.
 *
 * Returns: 0, and the units are yours to give back. -ETIMEDOUT, -ESHUTDOWN, -ECANCELED (a cancelled
 *          coroutine), -ENOMEM, -EINVAL (no units).
 */
int tp_resource_pool_acquire(tp_resource_pool *pool, size_t units, void **resources,
                             int64_t timeout_ns);

/* Give units back, with the resources that were taken or with others. It runs no waiter's task.
 * Returns: 0, or -EINVAL if that is more than is out. */
int tp_resource_pool_release(tp_resource_pool *pool, size_t units, void *const *resources);

/* Returns: 0, -ENOMEM, -ESHUTDOWN. */
int tp_resource_pool_grow(tp_resource_pool *pool, size_t units, void *const *resources);

/* Idle units leave at once, and the rest as they are given back.
 * Returns: 0, or -EINVAL if the pool has fewer. */
int tp_resource_pool_shrink(tp_resource_pool *pool, size_t units);

/* How many units nobody holds at this moment. */
size_t tp_resource_pool_vacant(tp_resource_pool *pool);

TP_END_DECLS

#endif
