/* Executors and contexts. */
#include "lib_support.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static tp_context *context;

static tp_executor at(int priority)
{
    return tp_context_executor(context, priority);
}

START_TEST(executors_are_equal_when_context_and_priority_are)
{
    context = new_context(0);
    tp_context *other = new_context(0);

    ck_assert(tp_executor_equal(at(INT_MIN), at(INT_MIN)));
    ck_assert(!tp_executor_equal(at(1), at(2)));
    ck_assert(!tp_executor_equal(at(1), tp_context_executor(other, 1)));
    tp_context_free(other);
    tp_context_free(context);
}
END_TEST

START_TEST(larger_priorities_run_first_and_equal_ones_in_order)
{
    context = new_context(0);
    expect_ok(tp_post(at(0), note, text("c")));
    expect_ok(tp_post(at(INT_MIN), note, text("f")));
    expect_ok(tp_post(at(INT_MAX), note, text("a")));
    expect_ok(tp_post(at(0), note, text("d")));
    expect_ok(tp_post(at(7), note, text("b")));
    expect_ok(tp_post(at(0), note, text("e")));
    run_all(context);
    ck_assert_str_eq(trace(), "abcdef");
    tp_context_free(context);
}
END_TEST

enum {
    RANKED_TASKS = 30000
};
static int priorities[RANKED_TASKS];
static const int *last_ranked;
static int ranked_runs;

static void check_rank(void *arg)
{
    const int *priority = arg;

    if (last_ranked)
        expect_eq(*priority < *last_ranked || (*priority == *last_ranked && priority > last_ranked),
                  true);
    last_ranked = priority;
    ranked_runs++;
}

START_TEST(order_holds_among_thousands_of_priorities)
{
    unsigned seed = 1;

    context = new_context(0);
    for (int i = 0; i < RANKED_TASKS; i++) {
        priorities[i] = rand_r(&seed) % 9000 - 4500;
        expect_ok(tp_post(at(priorities[i]), check_rank, &priorities[i]));
    }
    run_all(context);
    ck_assert_int_eq(ranked_runs, RANKED_TASKS);
    tp_context_free(context);
}
END_TEST

static void post_then_stop(void *unused)
{
    (void)unused;
    expect_ok(tp_post(at(9), never, NULL));
    tp_context_stop(context);
    note(text("stopped"));
}

START_TEST(post_always_queues_and_a_task_may_submit_or_stop)
{
    context = new_context(0);
    expect_ok(tp_post(at(0), post_then_stop, NULL));
    ck_assert_str_eq(trace(), "");
    expect_ok(tp_context_run(context));
    ck_assert_str_eq(trace(), "stopped");
    tp_context_free(context);
}
END_TEST

static void dispatch_around_urgent_work(void *unused)
{
    (void)unused;
    expect_ok(tp_post(at(1), note, text("4")));
    expect_ok(tp_dispatch(at(1), note, text("1")));
    expect_ok(tp_dispatch(at(0), note, text("5")));
    expect_ok(tp_dispatch(at(2), note, text("2")));
    note(text("3"));
}

START_TEST(dispatch_is_inline_on_own_thread_unless_something_more_urgent_waits)
{
    context = new_context(0);
    expect_ok(tp_dispatch(at(0), dispatch_around_urgent_work, NULL));
    ck_assert_str_eq(trace(), "");
    run_all(context);
    ck_assert_str_eq(trace(), "12345");
    tp_context_free(context);
}
END_TEST

static int depth, deepest;

static void dispatch_again(void *left)
{
    if (++depth > deepest)
        deepest = depth;
    if (--*(int *)left)
        expect_ok(tp_dispatch(at(0), dispatch_again, left));
    depth--;
}

START_TEST(nested_dispatch_is_bounded)
{
    int left = 100000;

    context = new_context(0);
    expect_ok(tp_post(at(0), dispatch_again, &left));
    run_all(context);
    ck_assert_int_eq(left, 0);
    ck_assert_int_eq(deepest, 1 + TP_MAX_NESTING);
    tp_context_free(context);
}
END_TEST

static void defer_and_post(void *unused)
{
    (void)unused;
    expect_ok(tp_defer(at(0), note, text("c")));
    expect_ok(tp_defer(at(0), note, text("d")));
    expect_ok(tp_defer(at(1), note, text("a")));
    expect_ok(tp_post(at(0), note, text("b")));
}

START_TEST(defer_queues_when_the_task_returns_and_posts_from_outside)
{
    context = new_context(0);
    expect_ok(tp_defer(at(0), defer_and_post, NULL));
    run_all(context);
    ck_assert_str_eq(trace(), "abcd");
    tp_context_free(context);
}
END_TEST

static _Thread_local int links_on_this_thread;

static void defer_next_link(void *left)
{
    links_on_this_thread++;
    if (--*(int *)left)
        expect_ok(tp_defer(at(0), defer_next_link, left));
    else
        expect_eq(links_on_this_thread, 100000);
}

START_TEST(lone_continuation_stays_on_its_thread)
{
    int left = 100000;

    context = new_context(4);
    expect_ok(tp_post(at(0), defer_next_link, &left));
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_int_eq(left, 0);
    tp_context_free(context);
}
END_TEST

static long sleeps_so_far(void)
{
    struct rusage usage;

    expect_ok(getrusage(RUSAGE_SELF, &usage));
    return usage.ru_nvcsw;
}

enum {
    SLOW_LINKS = 500
};

/* Each link lasts long enough for a thread that was woken to go back to sleep. */
static void defer_slow_link(void *left)
{
    for (int64_t began = now_ns(); now_ns() - began < 300 * TP_MICROSECOND;)
        continue;
    if (--*(int *)left)
        expect_ok(tp_defer(at(0), defer_slow_link, left));
}

START_TEST(lone_continuation_wakes_no_other_thread)
{
    int left = SLOW_LINKS;

    context = new_context(2);
    long before = sleeps_so_far();

    expect_ok(tp_post(at(0), defer_slow_link, &left));
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_int_lt(sleeps_so_far() - before, SLOW_LINKS / 5);
    tp_context_free(context);
}
END_TEST

static void *run_context(void *unused)
{
    (void)unused;
    expect_ok(tp_context_run(context));
    return NULL;
}

START_TEST(any_number_of_threads_run_a_context_beside_its_own)
{
    pthread_t guests[3];
    struct gate gate;

    context = new_context(2);
    gate_init(&gate);
    for (int i = 0; i < 3; i++)
        expect_ok(pthread_create(&guests[i], NULL, run_context, NULL));
    for (int i = 0; i < 5; i++)
        expect_ok(tp_post(at(0), gate_task, &gate));
    for (int i = 0; i < 5; i++)
        gate_await(&gate);
    ck_assert_uint_eq(tp_context_busy_threads(context), 5);

    for (int i = 0; i < 5; i++)
        gate_open(&gate);
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_uint_eq(tp_context_busy_threads(context), 0);
    tp_context_stop(context);
    for (int i = 0; i < 3; i++)
        expect_ok(pthread_join(guests[i], NULL));
    tp_context_free(context);
}
END_TEST

static void note_name_and_mask(void *unused)
{
    char name[16];
    sigset_t mask;

    (void)unused;
    expect_ok(pthread_getname_np(pthread_self(), name, sizeof name));
    expect_ok(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    note(name);
    note(text(sigismember(&mask, SIGTERM) ? " blocked" : " open"));
}

START_TEST(own_threads_are_named_and_block_signals)
{
    tp_context_options options = { sizeof options, .threads = 1, .name = "a-name-past-the-limit" };

    expect_ok(tp_context_new(&context, &options));
    expect_ok(tp_post(at(0), note_name_and_mask, NULL));
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_str_eq(trace(), "a-name-past-the blocked");
    tp_context_free(context);
}
END_TEST

static void defer_then_stop(void *unused)
{
    (void)unused;
    expect_ok(tp_submit(at(0), TP_DEFER, &(tp_task){ never, note, text("deferred") }));
    tp_context_stop(context);
    expect_eq(tp_defer(at(0), never, NULL), -ESHUTDOWN);
    expect_eq(tp_dispatch(at(0), never, NULL), -ESHUTDOWN);
}

START_TEST(stop_discards_waiting_tasks_and_refuses_new_ones)
{
    context = new_context(0);
    expect_ok(tp_post(at(1), defer_then_stop, NULL));
    expect_ok(tp_submit(at(0), TP_POST, &(tp_task){ never, note, text("posted ") }));
    expect_ok(tp_context_run(context));
    ck_assert_str_eq(trace(), "posted deferred");
    expect_eq(tp_submit(at(0), TP_POST, &(tp_task){ never, never, NULL }), -ESHUTDOWN);
    expect_eq(tp_context_drain(context, TP_FOREVER), -ESHUTDOWN);
    expect_eq(tp_context_run_for(context, TP_FOREVER), -ESHUTDOWN);
    tp_context_free(context);
}
END_TEST

static void post_again(void *left)
{
    if (--*(int *)left)
        expect_ok(tp_post(at(0), post_again, left));
}

START_TEST(drain_waits_for_follow_up_work_and_for_guards)
{
    int left = 1000;

    context = new_context(2);
    tp_context_hold(context);
    expect_eq(tp_context_drain(context, TP_MILLISECOND), -ETIMEDOUT);
    expect_eq(tp_context_run_for(context, TP_MILLISECOND), -ETIMEDOUT);
    expect_ok(tp_post(at(0), post_again, &left));
    tp_context_release(context);
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_int_eq(left, 0);
    tp_context_free(context);
}
END_TEST

START_TEST(join_gives_up_on_a_task_that_does_not_return)
{
    struct gate gate;

    context = new_context(1);
    gate_block(&gate, at(0));
    tp_context_stop(context);
    expect_eq(tp_context_join(context, TP_MILLISECOND), -ETIMEDOUT);
    gate_open(&gate);
    expect_ok(tp_context_join(context, TP_FOREVER));
    tp_context_free(context);
}
END_TEST

static void wait_for_own_context(void *unused)
{
    (void)unused;
    expect_eq(tp_context_drain(context, TP_FOREVER), -EDEADLK);
    expect_eq(tp_context_join(context, TP_FOREVER), -EDEADLK);
    expect_eq(tp_context_run(context), -EDEADLK);
    note(text("refused"));
}

START_TEST(task_cannot_wait_for_its_own_context)
{
    context = new_context(0);
    expect_ok(tp_post(at(0), wait_for_own_context, NULL));
    run_all(context);
    ck_assert_str_eq(trace(), "refused");
    tp_context_free(context);
}
END_TEST

static int keep_task(void *self, int priority, tp_mode mode, const tp_task *task)
{
    expect_eq(priority, 3);
    expect_eq(mode, TP_DEFER);
    *(tp_task *)self = *task;
    return 0;
}

START_TEST(programs_define_their_own_executors_and_allocators)
{
    static const tp_executor_ops ops = { .size = sizeof ops, .submit = keep_task };
    tp_task kept;

    expect_ok(tp_defer((tp_executor){ &ops, &kept, 3 }, note, text("ran")));
    kept.run(kept.arg);
    ck_assert_str_eq(trace(), "ran");

    context = new_context(1);
    ck_assert_int_gt(live_allocations, 0);
    tp_context_free(context);
}
END_TEST

START_TEST(steady_flow_of_tasks_allocates_nothing)
{
    int left = 1000;

    context = new_context(0);
    expect_ok(tp_post(at(0), post_again, &left));
    run_all(context);

    long before = allocations;
    left = 100000;
    expect_ok(tp_post(at(0), post_again, &left));
    run_all(context);
    ck_assert_int_eq(allocations, before);
    tp_context_free(context);
}
END_TEST

START_TEST(options_may_be_older_or_newer_than_the_library)
{
    struct {
        tp_context_options known;
        long unknown;
    } newer = { .known.size = sizeof newer, .unknown = 1 };

    expect_eq(tp_context_new(&context, &newer.known), -E2BIG);
    newer.unknown = 0;
    expect_ok(tp_context_new(&context, &newer.known));
    tp_context_free(context);

    tp_context_options older = { offsetof(tp_context_options, name), .allocator = &test_allocator };
    expect_ok(tp_context_new(&context, &older));
    ck_assert_int_eq(allocations, 0);
    expect_eq(tp_post(at(0), NULL, NULL), -EINVAL);
    expect_eq(tp_submit(at(0), (tp_mode)3, &(tp_task){ .run = never }), -EINVAL);
    tp_context_free(context);

    expect_eq(tp_context_new(&context, &(tp_context_options){ .threads = 1 }), -EINVAL);
}
END_TEST

START_TEST(system_executor_dispatches_inline_and_posts_to_a_shared_pool)
{
    static struct gate gate;
    size_t threads = thread_count();

    expect_ok(tp_dispatch(tp_system_executor(), note, text("inline")));
    ck_assert_str_eq(trace(), "inline");
    ck_assert_uint_eq(thread_count(), threads);

    gate_block(&gate, tp_system_executor());
    gate_open(&gate);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("executor");
    TCase *tcase = library_case(suite, "executor");

    tcase_add_test(tcase, executors_are_equal_when_context_and_priority_are);
    tcase_add_test(tcase, larger_priorities_run_first_and_equal_ones_in_order);
    tcase_add_test(tcase, order_holds_among_thousands_of_priorities);
    tcase_add_test(tcase, post_always_queues_and_a_task_may_submit_or_stop);
    tcase_add_test(tcase, dispatch_is_inline_on_own_thread_unless_something_more_urgent_waits);
    tcase_add_test(tcase, nested_dispatch_is_bounded);
    tcase_add_test(tcase, defer_queues_when_the_task_returns_and_posts_from_outside);
    tcase_add_test(tcase, lone_continuation_stays_on_its_thread);
    tcase_add_test(tcase, lone_continuation_wakes_no_other_thread);
    tcase_add_test(tcase, any_number_of_threads_run_a_context_beside_its_own);
    tcase_add_test(tcase, own_threads_are_named_and_block_signals);
    tcase_add_test(tcase, stop_discards_waiting_tasks_and_refuses_new_ones);
    tcase_add_test(tcase, drain_waits_for_follow_up_work_and_for_guards);
    tcase_add_test(tcase, join_gives_up_on_a_task_that_does_not_return);
    tcase_add_test(tcase, task_cannot_wait_for_its_own_context);
    tcase_add_test(tcase, programs_define_their_own_executors_and_allocators);
    tcase_add_test(tcase, steady_flow_of_tasks_allocates_nothing);
    tcase_add_test(tcase, options_may_be_older_or_newer_than_the_library);
    tcase_add_test(tcase, system_executor_dispatches_inline_and_posts_to_a_shared_pool);
    return suite;
}
