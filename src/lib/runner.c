/* The loop that each thread of a context runs, and the protocol by which it sleeps and wakes.
 *
 * The rule, checked by tests/model/wakeup.pml: whoever unlocks the context with a task in its queue
 * and nobody searching first rouses a sleeper, which counts as searching from then on. So a burst
 * of posts makes one system call, and each thread that finds a task wakes the next. The same goes
 * for an alarm with no timekeeper, which is the one sleeper that sleeps with a deadline.
 */
#include "lib/runner.h"

#include "lib/alarm.h"
#include "lib/core/memory.h"
#include "lib/thread_state.h"

#include <string.h>

/* About what it costs to put a thread to sleep and wake it again. */
#define SPIN_NS (50 * TP_MICROSECOND)
#define SHORT_WAIT_NS (4 * SPIN_NS)

/* The outcome of looking for a task. Otherwise it is what runner_run returns. */
enum {
    FOUND = 1,
    LOOK_AGAIN
};

struct runner *runner_new(tp_context *context)
{
    struct runner *runner = memory_new(context->allocator, sizeof *runner);
    if (!runner)
        return NULL;

    runner->context = context;
    runner->pinned.allocator = context->allocator;
    store_relaxed(&runner->inbox_top, NO_PRIORITY);
    runner->next = context->runners;
    context->runners = runner;
    return runner;
}

void runner_free(struct runner *runner)
{
    task_queue_discard(&runner->pinned);
    memory_free(runner->context->allocator, runner->deferred);
    memory_free(runner->context->allocator, runner);
}

int runner_grow_deferred(struct runner *runner)
{
    const tp_allocator *allocator = runner->context->allocator;
    size_t capacity = runner->deferred_capacity ? 2 * runner->deferred_capacity : 8;

    struct deferred_task *deferred = memory_new_raw(allocator, capacity * sizeof *deferred);
    if (!deferred)
        return -ENOMEM;

    if (runner->deferred)
        memcpy(deferred, runner->deferred, runner->deferred_count * sizeof *deferred);
    memory_free(allocator, runner->deferred);
    runner->deferred = deferred;
    runner->deferred_capacity = capacity;
    return 0;
}

static tp_task as_task(struct pinned_task *pinned)
{
    return (tp_task){ .run = pinned->run, .arg = pinned };
}

static void deliver(void *arg)
{
    struct pinned_task *pinned = arg;
    struct runner *runner = pinned->runner;
    tp_task task = as_task(pinned);

    if (this_thread.runner == runner && !task_queue_push(&runner->pinned, pinned->priority, &task))
        return;

    spin_lock(&runner->context->lock);
    if (runner->context->stopped) {
        /* What is in the inbox may have been freed since. */
        spin_unlock(&runner->context->lock);
        return;
    }
    pinned->next = NULL;
    if (runner->inbox)
        runner->inbox_end->next = pinned;
    else
        runner->inbox = pinned;
    runner->inbox_end = pinned;
    if (pinned->priority > load_relaxed(&runner->inbox_top))
        store_relaxed(&runner->inbox_top, pinned->priority);
    atomic_uint *sleeper = runner->asleep ? runner_rouse(runner) : NULL;
    spin_unlock(&runner->context->lock);
    sync_wake(sleeper);
}

void runner_pin(struct pinned_task *task)
{
    tp_context *context = task->runner->context;

    /* Pinned tasks win ties, so one that has equals ahead of it first waits its turn among them. */
    if (load_relaxed(&context->top) < task->priority ||
        tp_post(tp_context_executor(context, task->priority), deliver, task))
        deliver(task);
}

void runner_pin_last(struct pinned_task *task)
{
    if (!task->runner->deferred_count ||
        runner_defer(task->runner, task->priority, &(tp_task){ .run = deliver, .arg = task }))
        runner_pin(task);
}

static void set_searching(struct runner *runner, bool searching)
{
    runner->context->searching += searching - runner->searching;
    runner->searching = searching;
}

atomic_uint *runner_rouse(struct runner *runner)
{
    struct runner **link = &runner->context->sleepers;

    while (*link != runner)
        link = &(*link)->next_sleeper;
    *link = runner->next_sleeper;

    if (runner->context->timekeeper == runner)
        runner->context->timekeeper = NULL;
    runner->asleep = false;
    set_searching(runner, true);
    store_relaxed(&runner->woken, 1);
    return &runner->woken;
}

static inline void set_busy(struct runner *runner, bool busy)
{
    tp_context *context = runner->context;

    if (runner->busy == busy)
        return;
    runner->busy = busy;
    context->busy += busy ? 1 : -1;
    if (context_out_of_work(context))
        context_announce(context);
}

/* With the lock held: move the deferred tasks to the queue, as far as it has memory for them. */
static inline void queue_deferred(struct runner *runner)
{
    struct deferred_task *deferred = runner->deferred;
    size_t count = runner->deferred_count, queued = 0;

    while (queued < count && !task_queue_push(&runner->context->queue, deferred[queued].priority,
                                              &deferred[queued].task))
        queued++;
    if (queued < count)
        memmove(deferred, deferred + queued, (count - queued) * sizeof *deferred);
    runner->deferred_count = count - queued;
}

static inline tp_task take_deferred(struct runner *runner, size_t index)
{
    tp_task task = task_copy(&runner->deferred[index].task);

    for (runner->deferred_count--; index < runner->deferred_count; index++)
        runner->deferred[index] = runner->deferred[index + 1];
    return task;
}

/* Move the inbox to the pinned queue. A task that it has no memory for is taken instead. */
static bool queue_mail(struct runner *runner, tp_task *taken)
{
    while (runner->inbox) {
        struct pinned_task *pinned = runner->inbox;

        runner->inbox = pinned->next;
        if (!runner->inbox)
            store_relaxed(&runner->inbox_top, NO_PRIORITY);
        *taken = as_task(pinned);
        if (task_queue_push(&runner->pinned, pinned->priority, taken))
            return true;
    }
    return false;
}

/* A pinned task wins a tie, except against a delivery. Letting those through clears the shared
 * queue of them; otherwise each yield would find one there, and have to queue another behind it. */
static bool pinned_goes_first(struct runner *runner)
{
    struct task_queue *queue = &runner->context->queue;

    if (!runner->pinned.top)
        return false;
    if (runner->pinned.top->priority != task_queue_top(queue))
        return runner->pinned.top->priority > task_queue_top(queue);
    return task_queue_peek(queue)->run != deliver;
}

static bool take_most_urgent(struct runner *runner, tp_task *task)
{
    struct task_queue *queue = &runner->context->queue;

    if (context_alarm_is_due(runner->context)) {
        *task = alarms_take_first(runner->context);
        return true;
    }
    if (pinned_goes_first(runner))
        queue = &runner->pinned;
    if (!queue->top)
        return false;
    *task = task_queue_pop(queue);
    return true;
}

static void share_deferred(struct runner *runner)
{
    tp_context *context = runner->context;

    spin_lock(&context->lock);
    if (!context->stopped) {
        queue_deferred(runner);
        context_publish_top(context);
    }
    runner_unlock_and_call_for_help(context);
}

/* The first of them, if several are. */
static size_t most_urgent_deferred(const struct runner *runner)
{
    size_t best = 0;

    for (size_t i = 1; i < runner->deferred_count; i++) {
        if (runner->deferred[i].priority > runner->deferred[best].priority)
            best = i;
    }
    return best;
}

/* Take a task of this runner's own, if it goes before all that is in the shared queue. */
static bool take_own(struct runner *runner, tp_task *task)
{
    if (runner_has_mail(runner) || context_alarm_is_due(runner->context))
        return false;

    int64_t top = load_relaxed(&runner->context->top);
    if (!runner->deferred_count) {
        if (task_queue_top(&runner->pinned) <= top)
            return false;
        *task = task_queue_pop(&runner->pinned);
        return true;
    }

    size_t best = most_urgent_deferred(runner);
    if (runner->pinned.top || runner->deferred[best].priority <= top)
        return false;
    *task = take_deferred(runner, best);
    if (runner->deferred_count)
        share_deferred(runner);
    return true;
}

/* Entered and left with the lock held. */
static void spin_for_work(struct runner *runner)
{
    tp_context *context = runner->context;

    set_searching(runner, true);
    spin_unlock(&context->lock);

    int64_t until = sync_deadline(SPIN_NS);
    if (until > runner->deadline)
        until = runner->deadline;
    for (unsigned round = 0; !sync_expired(until); round++) {
        sync_back_off(round);
        if (load_relaxed(&context->top) != NO_PRIORITY || runner_has_mail(runner) ||
            context_alarm_is_due(context))
            break;
    }
    spin_lock(&context->lock);
    set_searching(runner, false);
}

/* Entered and left with the lock held. */
static void sleep_for_work(struct runner *runner)
{
    tp_context *context = runner->context;
    int64_t deadline = runner->deadline;

    if (context_needs_timekeeper(context)) {
        context->timekeeper = runner;
        context->timekeeper_wakes_at = load_relaxed(&context->next_alarm);
        if (deadline > context->timekeeper_wakes_at)
            deadline = context->timekeeper_wakes_at;
    }
    runner->asleep = true;
    runner->next_sleeper = context->sleepers;
    context->sleepers = runner;
    store_relaxed(&runner->woken, 0);
    spin_unlock(&context->lock);

    sync_sleep(&runner->woken, 0, deadline);

    spin_lock(&context->lock);
    if (runner->asleep)
        runner_rouse(runner);
    set_searching(runner, false);
}

/* With the lock held. Once the time is up it only hands in what it has deferred. */
__attribute__((always_inline)) static inline int look(struct runner *runner, bool time_up,
                                                      tp_task *task)
{
    tp_context *context = runner->context;

    if (context->stopped)
        return -ESHUTDOWN;

    /* One that there is no memory for has been accepted, and out of turn is better than never. */
    queue_deferred(runner);
    bool found = runner->deferred_count > 0;
    if (found)
        *task = take_deferred(runner, 0);
    else if (!time_up)
        found = queue_mail(runner, task) || take_most_urgent(runner, task);
    context_publish_top(context);
    set_busy(runner, found);

    if (found)
        return FOUND;
    if (runner->until_idle && context_out_of_work(context))
        return 0;
    return time_up ? -ETIMEDOUT : LOOK_AGAIN;
}

/* Entered and left with the lock held. Where work comes seldom a spin is wasted, and the kernel
 * then wakes the thread later for it, so it spins only if its last wait was a short one. */
static int wait_for_work(struct runner *runner, tp_task *task)
{
    int64_t began = sync_now_ns();
    bool spins = runner->last_wait_ns < SHORT_WAIT_NS && !runner->context->searching;
    int outcome;

    do {
        if (spins)
            spin_for_work(runner);
        else
            sleep_for_work(runner);
        spins = false;
        outcome = look(runner, sync_expired(runner->deadline), task);
    } while (outcome == LOOK_AGAIN);

    runner->last_wait_ns = sync_now_ns() - began;
    return outcome;
}

static inline int take_shared(struct runner *runner, bool time_up, tp_task *task)
{
    spin_lock(&runner->context->lock);
    int outcome = look(runner, time_up, task);
    if (outcome == LOOK_AGAIN)
        outcome = wait_for_work(runner, task);
    runner_unlock_and_call_for_help(runner->context);
    return outcome;
}

static void leave(struct runner *runner)
{
    tp_context *context = runner->context;

    /* Only a stop leaves any, so their callbacks cannot add more. */
    for (size_t i = 0; i < runner->deferred_count; i++)
        task_discard(&runner->deferred[i].task);
    runner->deferred_count = 0;
    this_thread.runner = runner->outer;

    spin_lock(&context->lock);
    set_busy(runner, false);
    context->entered--;
    context_announce(context);
    spin_unlock(&context->lock);
}

int runner_run(struct runner *runner, bool until_idle, int64_t deadline)
{
    runner->outer = this_thread.runner;
    this_thread.runner = runner;
    runner->until_idle = until_idle;
    runner->deadline = deadline;

    int outcome;
    for (bool time_up = false;; time_up = sync_expired(deadline)) {
        tp_task task;

        outcome = !time_up && take_own(runner, &task) ? FOUND : take_shared(runner, time_up, &task);
        if (outcome != FOUND)
            break;
        task.run(task.arg);
    }
    leave(runner);
    return outcome;
}
