/* Starting and finishing a step, and the steps that are tasks, conditional or not. */
#include "lib/step.h"

#include "lib/executor.h"
#include "lib/supply.h"

#include <errno.h>
#include <limits.h>
#include <taskpool/context.h>
#include <taskpool/timer.h>

struct task_step {
    tp_step step;
    tp_executor executor;
    tp_step_fn *run;
    tp_fn *discard;
    void *arg;
    atomic_bool is_cancelled;

    /* For a conditional. */
    struct bid *bid;
    struct future_watcher bid_watcher;
    int64_t timeout_ns;
    tp_future *timer; /* while it waits */
    struct future_watcher timer_watcher;
};

void tp_step_start(tp_step *step, tp_future **out)
{
    if (out)
        *out = tp_future_ref(&step->future);
    step->is_started = true;
    step->start(step);
}

void tp_step_finish(tp_step *step, int status)
{
    future_complete(&step->future, status, NULL);
    tp_future_unref(&step->future);
}

void tp_step_free(tp_step *step)
{
    if (!step)
        return;
    step->future.kind->cancel(&step->future);
    tp_step_start(step, NULL);
}

tp_step *tp_step_parent(const tp_step *step)
{
    return step->parent;
}

static void give_up(struct task_step *task, int status)
{
    if (task->bid && !task->bid->status)
        bid_give_back(task->bid);
    if (task->discard)
        task->discard(task->arg);
    tp_step_finish(&task->step, status);
}

static void run_task(void *arg)
{
    struct task_step *task = arg;

    if (task->is_cancelled) {
        give_up(task, -ECANCELED);
        return;
    }
    int status = task->run(task->arg, &task->step);
    if (status != TP_PENDING)
        tp_step_finish(&task->step, status);
}

static void discard_task(void *task)
{
    give_up(task, -ESHUTDOWN);
}

static void post(struct task_step *task)
{
    int err = task->is_cancelled
                  ? -ECANCELED
                  : tp_submit(task->executor, TP_POST, &(tp_task){ run_task, discard_task, task });
    if (err)
        give_up(task, err);
}

static void on_bid_settled(struct future_watcher *watcher, tp_future *bid)
{
    struct task_step *task = CONTAINER_OF(watcher, struct task_step, bid_watcher);
    tp_future *timer = task->timer;

    if (bid->status)
        give_up(task, bid->status);
    else
        post(task);

    /* Only now, so that a drain never finds the context with neither the timer nor the task. */
    if (timer)
        tp_future_cancel(timer);
    tp_future_unref(timer);
}

static void on_timer_ended(struct future_watcher *watcher, tp_future *timer)
{
    struct task_step *task = CONTAINER_OF(watcher, struct task_step, timer_watcher);

    bid_withdraw(task->bid, timer->status ? timer->status : -ETIMEDOUT);
    tp_future_unref(&task->step.future);
}

static void do_nothing(void *unused)
{
    (void)unused;
}

/* Even a wait with no limit has a timer if it has a context. The timer is its work guard, and tells
 * it when the context stops. */
static int limit_wait(struct task_step *task)
{
    if (task->timeout_ns <= 0)
        return -ETIMEDOUT;
    if (task->timeout_ns == TP_FOREVER && !executor_context(task->executor))
        return 0;

    tp_context *clock;
    int err = executor_clock(task->executor, &clock);
    if (err)
        return err;

    err = tp_post_after(tp_context_executor(clock, INT_MAX), task->timeout_ns,
                        &(tp_task){ .run = do_nothing }, &task->timer);
    if (err)
        return err;

    tp_future_ref(&task->step.future);
    task->timer_watcher.notify = on_timer_ended;
    future_watch(task->timer, &task->timer_watcher);
    return 0;
}

static void start_task(tp_step *step)
{
    struct task_step *task = (struct task_step *)step;

    if (!task->bid) {
        post(task);
        return;
    }

    bid_start(task->bid, task->executor.priority);
    int err = future_is_complete(&task->bid->future) ? 0 : limit_wait(task);
    if (err)
        bid_withdraw(task->bid, err);

    task->bid_watcher.notify = on_bid_settled;
    future_watch(&task->bid->future, &task->bid_watcher);
}

static void cancel(tp_future *future)
{
    struct task_step *task = (struct task_step *)future;

    task->is_cancelled = true;
    if (task->bid)
        tp_future_cancel(&task->bid->future);
}

static void destroy(tp_future *future)
{
    struct task_step *task = (struct task_step *)future;

    if (task->bid)
        tp_future_unref(&task->bid->future);
}

static const struct future_kind task_kind = { .cancel = cancel, .destroy = destroy };

int tp_step_new(tp_step **out, tp_executor executor, tp_step_fn *run, tp_fn *discard, void *arg)
{
    if (!run)
        return -EINVAL;

    struct task_step *task = future_new(&task_kind, executor_allocator(executor), sizeof *task);
    if (!task)
        return -ENOMEM;
    task->step.start = start_task;
    task->executor = executor;
    task->run = run;
    task->discard = discard;
    task->arg = arg;
    *out = &task->step;
    return 0;
}

int step_wrap(tp_step *step, struct supply *supply, size_t units, void **items, int64_t timeout_ns)
{
    struct task_step *task = (struct task_step *)step;

    if (step->future.kind != &task_kind || step->parent || step->is_started || task->bid)
        return -EINVAL;
    task->timeout_ns = timeout_ns;
    task->bid = bid_new(supply, units, items);
    return task->bid ? 0 : -ENOMEM;
}
