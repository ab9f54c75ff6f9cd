/* Each allocation of a scenario fails in turn. Whatever was accepted must still have exactly one
 * outcome, every error must be -ENOMEM, and nothing may leak. */
#include "lib_support.h"

#include <poll.h>
#include <unistd.h>

static tp_context *context;
static atomic_int accepted, outcomes;

static tp_executor at(int priority)
{
    return tp_context_executor(context, priority);
}

static bool succeeds(int err)
{
    if (err)
        expect_eq(err, -ENOMEM);
    return !err;
}

static bool is_accepted(int err)
{
    accepted += !err;
    return succeeds(err);
}

/* The run itself may be what fails. */
static void run_to_the_end(void)
{
    if (!succeeds(tp_context_run_for(context, TP_FOREVER)))
        run_all(context);
}

static const tp_task counted = { count, count, &outcomes };

static void fan_out(void *unused)
{
    (void)unused;
    for (int i = 0; i < 40; i++)
        is_accepted(tp_submit(at(i % 20), TP_DEFER, &counted));
}

/* The large priorities share a slot of the queue. */
static void tasks(void)
{
    succeeds(tp_post(at(0), fan_out, NULL));
    for (int i = 0; i < 40; i++)
        is_accepted(tp_submit(at(i % 3 << 22), TP_POST, &counted));
}

static void strands_and_timers(void)
{
    tp_strand *strand;

    if (!succeeds(tp_strand_new(&strand, at(1))))
        return;
    tp_executor executor = tp_strand_executor(strand);
    for (int i = 0; i < 200; i++)
        is_accepted(tp_submit(executor, TP_POST, &counted));
    is_accepted(tp_post_after(executor, 1, &counted, NULL));
    run_to_the_end();
    tp_context_stop(context);
    tp_strand_free(strand);
}

static int work(void *unused, void **value)
{
    (void)unused;
    (void)value;
    return 0;
}

static int pass_on(void *unused, int status, void **value)
{
    (void)unused;
    (void)value;
    return status;
}

static void futures(void)
{
    tp_future *first, *second;

    if (!succeeds(tp_async(at(0), TP_POST, work, NULL, &first)))
        return;
    if (succeeds(tp_future_then(first, at(1), pass_on, NULL, &second))) {
        run_to_the_end();
        succeeds(status_of(second));
    }
    tp_future_unref(first);
}

static tp_resource_pool *pool;
static tp_message_queue *queue;
static void *slots[8];

static int give_back(void *slot, tp_step *step)
{
    (void)step;
    outcomes++;
    return tp_resource_pool_release(pool, 1, slot);
}

static int consume(void *slot, tp_step *step)
{
    (void)slot;
    (void)step;
    outcomes += 2; /* the step's, and the message's */
    return 0;
}

static void count_outcome(void *unused)
{
    (void)unused;
    outcomes++;
}

static void count_message(void *unused, void *message)
{
    (void)unused;
    count_outcome(message);
}

static void add_conditionals(tp_step *parallel)
{
    tp_step *step;

    for (int i = 0; i < 8; i++) {
        void **slot = &slots[i];

        if (!is_accepted(
                tp_step_new(&step, at(i), i % 2 ? consume : give_back, count_outcome, slot)))
            continue;
        if (succeeds(i % 2 ? tp_message_queue_wrap(queue, slot, TP_FOREVER, step)
                           : tp_resource_pool_wrap(pool, 1, slot, TP_FOREVER, step)))
            expect_ok(tp_step_append(parallel, step));
        else
            tp_step_free(step);
    }
}

static void flows(void)
{
    tp_resource_pool_options pool_options = { sizeof pool_options, .allocator = &test_allocator };
    tp_message_queue_options queue_options = { sizeof queue_options, .discard = count_message,
                                               .allocator = &test_allocator };
    tp_step *parallel;

    pool = NULL;
    queue = NULL;
    if (succeeds(tp_resource_pool_new(&pool, 1, (void *[]){ NULL }, &pool_options)) &&
        succeeds(tp_message_queue_new(&queue, &queue_options)) &&
        succeeds(tp_parallel_new(&parallel, &test_allocator))) {
        add_conditionals(parallel);
        tp_future *future = started(parallel);
        for (int i = 0; i < 12; i++)
            is_accepted(tp_message_queue_post(queue, NULL));
        run_to_the_end();
        succeeds(status_of(future));
        expect_eq(tp_resource_pool_vacant(pool), 1);
        size_t size = succeeds(tp_resource_pool_grow(pool, 8, slots)) ? 9 : 1;
        expect_eq(tp_resource_pool_vacant(pool), size);
        succeeds(tp_resource_pool_acquire(pool, 1, slots, 0));
    }
    tp_message_queue_free(queue);
    tp_resource_pool_free(pool);
}

static int wait_in_every_way(void *fd, void **value)
{
    is_accepted(tp_coroutine_push_cleanup(count_outcome, NULL));
    for (int i = 0; i < 5; i++)
        expect_ok(tp_coroutine_yield());
    expect_ok(tp_coroutine_sleep(1));
    succeeds(tp_coroutine_call(work, NULL, value));

    int err = tp_coroutine_wait_fd(number_of(fd), POLLIN, 200 * TP_MICROSECOND);
    succeeds(err == -ETIMEDOUT ? 0 : err);
    return tp_coroutine_fail(-ENOMEM);
}

static void count_coroutine(void *unused, int status, void *value)
{
    (void)value;
    expect_eq(status, -ENOMEM);
    count_outcome(unused);
}

static void coroutines(void)
{
    tp_coroutine_pool_options options = { sizeof options, context, .min_workers = 1,
                                          .max_workers = 2, .blocking_threads = 1 };
    tp_coroutine_options task = { sizeof task, .name = "task", .done = count_coroutine };
    tp_coroutine_pool *workers;
    int silent[2];

    if (!succeeds(tp_coroutine_pool_new(&workers, &options)))
        return;
    expect_ok(pipe(silent));
    for (int i = 0; i < 3; i++)
        is_accepted(
            tp_coroutine_submit(workers, wait_in_every_way, number(silent[0]), &task, NULL));
    run_to_the_end();
    tp_coroutine_pool_free(workers);
    close(silent[0]);
    close(silent[1]);
}

static void threads(void)
{
    tp_context_options options = { sizeof options, .threads = 3, .allocator = &test_allocator };
    tp_context *threaded;

    if (succeeds(tp_context_new(&threaded, &options)))
        tp_context_free(threaded);
}

static void (*const scenarios[])(void) = {
    tasks, strands_and_timers, futures, flows, coroutines, threads,
};

START_TEST(any_allocation_may_fail_and_nothing_is_lost_or_leaked)
{
    long failing = 0;

    do {
        fail_at = 0;
        context = new_context(0);
        allocations = 0;
        fail_at = ++failing;

        scenarios[_i]();
        tp_context_run_for(context, TP_FOREVER);
        tp_context_free(context);
        ck_assert_msg(outcomes == accepted && !live_allocations,
                      "allocation %ld: %d outcomes of %d, %ld leaks", failing, outcomes, accepted,
                      live_allocations);
    } while (allocations >= failing);
    ck_assert_int_gt(failing, 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("allocation");

    tcase_add_loop_test(library_case(suite, "allocation"),
                        any_allocation_may_fail_and_nothing_is_lost_or_leaked, 0,
                        ARRAY_LEN(scenarios));
    return suite;
}
