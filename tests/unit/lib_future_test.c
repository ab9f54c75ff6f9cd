/* Strands, futures and timers. */
#include "lib_support.h"

static tp_context *context;
static tp_strand *strand;

static tp_executor at(int priority)
{
    return tp_context_executor(context, priority);
}

static void open_strand(size_t threads)
{
    context = new_context(threads);
    expect_ok(tp_strand_new(&strand, at(0)));
}

static void close_strand(void)
{
    tp_strand_free(strand);
    tp_context_free(context);
}

static intptr_t next_in_order;

static void check_order(void *index)
{
    expect_eq(number_of(index), next_in_order++);
}

START_TEST(strand_runs_tasks_one_at_a_time_in_order)
{
    tp_strand *inner;

    open_strand(4);
    expect_ok(tp_strand_new(&inner, tp_strand_executor(strand)));
    tp_executor executor = tp_strand_executor(_i ? inner : strand);
    for (int i = 0; i < 20000; i++)
        expect_ok(tp_post(executor, check_order, number(i)));
    tp_strand_free(inner);
    expect_ok(tp_context_drain(context, TP_FOREVER));
    ck_assert_int_eq(next_in_order, 20000);
    close_strand();
}
END_TEST

static void dispatch_from_inside(void *unused)
{
    (void)unused;
    expect_ok(tp_post(tp_strand_executor(strand), note, text("3")));
    expect_ok(tp_dispatch(tp_strand_executor(strand), note, text("1")));
    note(text("2"));
}

static void dispatch_to_strand(void *unused)
{
    (void)unused;
    expect_ok(tp_dispatch(tp_strand_executor(strand), dispatch_from_inside, NULL));
    expect_ok(tp_post(tp_strand_executor(strand), note, text("5")));
    expect_ok(tp_dispatch(tp_strand_executor(strand), note, text("6")));
    note(text("4"));
}

START_TEST(strand_dispatches_inline_from_inside_and_when_idle)
{
    open_strand(0);
    expect_ok(tp_post(at(0), dispatch_to_strand, NULL));
    run_all(context);
    ck_assert_str_eq(trace(), "123456");

    expect_ok(tp_dispatch(tp_strand_executor(strand), note, text("7")));
    ck_assert_str_eq(trace(), "123456");
    run_all(context);
    ck_assert_str_eq(trace(), "1234567");
    close_strand();
}
END_TEST

static void post_urgent(void *unused)
{
    (void)unused;
    expect_ok(tp_post(at(1), note, text("urgent ")));
}

START_TEST(busy_strand_does_not_keep_a_thread_from_more_urgent_work)
{
    open_strand(0);
    expect_ok(tp_post(tp_strand_executor(strand), post_urgent, NULL));
    expect_ok(tp_post(tp_strand_executor(strand), note, text("strand")));
    run_all(context);
    ck_assert_str_eq(trace(), "urgent strand");
    close_strand();
}
END_TEST

static void post_to_strand_for_ever(void *unused)
{
    tp_post(tp_strand_executor(strand), post_to_strand_for_ever, unused);
}

static void stop(void *unused)
{
    (void)unused;
    tp_context_stop(context);
}

START_TEST(endless_strand_starves_neither_its_equals_nor_timers)
{
    tp_future *future;

    open_strand(0);
    post_to_strand_for_ever(NULL);
    expect_ok(tp_post_after(at(0), TP_MILLISECOND, &(tp_task){ .run = stop }, &future));
    expect_ok(tp_context_run(context));
    expect_ok(status_of(future));
    close_strand();
}
END_TEST

START_TEST(stop_discards_the_tasks_of_a_strand)
{
    open_strand(0);
    tp_executor executor = tp_strand_executor(strand);
    expect_ok(tp_post(executor, stop, NULL));
    expect_ok(tp_submit(executor, TP_POST, &(tp_task){ never, note, text("a") }));
    expect_ok(tp_submit(executor, TP_POST, &(tp_task){ never, note, text("b") }));
    expect_ok(tp_context_run(context));
    ck_assert_str_eq(trace(), "ab");
    expect_eq(tp_submit(executor, TP_POST, &(tp_task){ never, never, NULL }), -ESHUTDOWN);
    close_strand();
}
END_TEST

static int twice(void *arg, void **value)
{
    *value = number(2 * number_of(arg));
    return number_of(arg) < 0 ? -EDOM : 0;
}

START_TEST(future_gives_the_value_or_failure_of_a_dispatched_or_posted_task)
{
    context = new_context(1);
    tp_executor executors[] = { at(0), tp_system_executor() };
    tp_mode modes[] = { TP_POST, TP_DISPATCH };
    tp_future *future;
    void *value = NULL;

    expect_ok(tp_async(executors[_i], modes[_i], twice, number(21), &future));
    expect_ok(tp_future_get(future, &value));
    ck_assert_int_eq(number_of(value), 42);
    expect_eq(tp_future_complete(future, 0, NULL), -EINVAL);
    tp_future_unref(future);

    expect_ok(tp_async(executors[_i], modes[_i], twice, number(-1), &future));
    expect_eq(tp_future_get(future, &value), -EDOM);
    ck_assert_int_eq(number_of(value), 42);
    tp_future_unref(future);
    tp_context_free(context);
}
END_TEST

START_TEST(wait_times_out_and_the_first_outcome_stands)
{
    tp_future *future;

    expect_ok(tp_future_new(&future, &test_allocator));
    int64_t began = now_ns();
    expect_eq(tp_future_wait(future, 2 * TP_MILLISECOND), -ETIMEDOUT);
    ck_assert_int_ge(now_ns() - began, 2 * TP_MILLISECOND);
    expect_eq(tp_future_wait(future, INT64_MIN), -ETIMEDOUT);

    expect_ok(tp_future_complete(future, -EIO, NULL));
    expect_eq(tp_future_complete(future, 0, NULL), -EALREADY);
    tp_future_cancel(future);
    expect_ok(tp_future_wait(future, 0));
    expect_eq(status_of(future), -EIO);
}
END_TEST

static int add_one(void *arg, int status, void **value)
{
    (void)arg;
    *value = number(number_of(*value) + 1);
    return status;
}

START_TEST(then_runs_on_the_chosen_executor)
{
    tp_context *other = new_context(0);
    tp_future *first, *second;
    void *value;

    context = new_context(1);
    expect_ok(tp_async(at(0), TP_POST, twice, number(3), &first));
    expect_ok(tp_future_then(first, tp_context_executor(other, 0), add_one, NULL, &second));
    tp_future_unref(first);
    expect_ok(tp_context_drain(context, TP_FOREVER));
    expect_eq(tp_future_wait(second, 0), -ETIMEDOUT);

    run_all(other);
    expect_ok(tp_future_get(second, &value));
    ck_assert_int_eq(number_of(value), 7);
    tp_future_unref(second);
    tp_context_free(other);
    tp_context_free(context);
}
END_TEST

static int submit_through_gate(void *gate, int priority, tp_mode mode, const tp_task *task)
{
    gate_task(gate);
    return tp_submit(at(priority), mode, task);
}

static void complete(void *promise)
{
    expect_ok(tp_future_complete(promise, 0, NULL));
}

START_TEST(cancelled_then_is_not_complete_while_its_executor_is_in_use)
{
    static const tp_executor_ops ops = { .size = sizeof ops, .submit = submit_through_gate };
    struct gate gate;
    tp_future *first, *second;

    context = new_context(1);
    gate_init(&gate);
    expect_ok(tp_future_new(&first, &test_allocator));
    expect_ok(tp_future_then(first, (tp_executor){ &ops, &gate, 0 }, add_one, NULL, &second));
    expect_ok(tp_post(at(0), complete, first));
    gate_await(&gate);

    tp_future_cancel(second);
    expect_eq(tp_future_wait(second, 0), -ETIMEDOUT);
    gate_open(&gate);
    expect_eq(status_of(second), -ECANCELED);
    tp_future_unref(first);
    tp_context_free(context);
}
END_TEST

START_TEST(future_of_work_that_never_runs_says_why)
{
    tp_future *cancelled, *discarded, *promise, *orphan;

    context = new_context(0);
    expect_ok(tp_future_new(&promise, &test_allocator));
    expect_ok(tp_future_then(promise, at(0), add_one, NULL, &orphan));
    tp_future_unref(promise);
    expect_ok(tp_async(at(0), TP_POST, twice, NULL, &cancelled));
    tp_future_cancel(cancelled);
    run_all(context);
    expect_ok(tp_async(at(0), TP_POST, twice, NULL, &discarded));
    tp_context_free(context);

    expect_eq(status_of(orphan), -ECANCELED);
    expect_eq(status_of(cancelled), -ECANCELED);
    expect_eq(status_of(discarded), -ESHUTDOWN);
}
END_TEST

START_TEST(long_chain_fails_without_recursion)
{
    tp_future *last;

    context = new_context(0);
    expect_ok(tp_async(at(0), TP_POST, twice, NULL, &last));
    for (int i = 0; i < 100000; i++) {
        tp_future *earlier = last;

        expect_ok(tp_future_then(earlier, at(0), add_one, NULL, &last));
        tp_future_unref(earlier);
    }
    tp_context_free(context);
    expect_eq(status_of(last), -ESHUTDOWN);
}
END_TEST

START_TEST(timers_post_after_their_delay_and_can_be_cancelled)
{
    tp_future *cancelled;
    int64_t began = now_ns();

    context = new_context(0);
    expect_ok(tp_post_after(at(0), 0, &(tp_task){ note, never, text("b") }, NULL));
    expect_ok(tp_post_after(at(0), 5 * TP_MILLISECOND, &(tp_task){ note, never, text("c") }, NULL));
    expect_ok(tp_post_after(at(0), TP_FOREVER, &(tp_task){ never, note, text("a") }, &cancelled));
    tp_future_cancel(cancelled);
    tp_future_cancel(cancelled);
    run_all(context);

    ck_assert_str_eq(trace(), "abc");
    ck_assert_int_ge(now_ns() - began, 5 * TP_MILLISECOND);
    expect_eq(status_of(cancelled), -ECANCELED);
    tp_context_free(context);
}
END_TEST

START_TEST(earlier_timer_fires_while_a_thread_is_held_and_a_later_one_waits)
{
    struct gate gate;
    atomic_int runs = 0;
    tp_future *late, *soon;

    context = new_context(2);
    expect_ok(tp_post_after(at(0), 3600 * TP_SECOND, &(tp_task){ .run = never }, &late));
    gate_block(&gate, at(0));
    for (int i = 0; i < 20; i++) {
        expect_ok(tp_post_after(at(0), TP_MILLISECOND, &(tp_task){ count, never, &runs }, &soon));
        expect_ok(status_of(soon));
    }
    ck_assert_int_eq(runs, 20);
    gate_open(&gate);
    tp_context_free(context);

    tp_future_cancel(late);
    expect_eq(status_of(late), -ESHUTDOWN);
}
END_TEST

START_TEST(strands_and_timers_work_on_an_executor_with_no_context)
{
    tp_future *future;

    expect_ok(tp_strand_new(&strand, tp_system_executor()));
    tp_executor executor = tp_strand_executor(strand);
    expect_ok(tp_dispatch(executor, note, text("a")));
    ck_assert_str_eq(trace(), "a");
    expect_ok(
        tp_post_after(executor, TP_MILLISECOND, &(tp_task){ note, never, text("b") }, &future));
    expect_ok(status_of(future));
    ck_assert_str_eq(trace(), "ab");
    tp_strand_free(strand);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("future");
    TCase *tcase = library_case(suite, "future");

    tcase_add_loop_test(tcase, strand_runs_tasks_one_at_a_time_in_order, 0, 2);
    tcase_add_loop_test(tcase, future_gives_the_value_or_failure_of_a_dispatched_or_posted_task, 0,
                        2);
    tcase_add_test(tcase, strand_dispatches_inline_from_inside_and_when_idle);
    tcase_add_test(tcase, busy_strand_does_not_keep_a_thread_from_more_urgent_work);
    tcase_add_test(tcase, endless_strand_starves_neither_its_equals_nor_timers);
    tcase_add_test(tcase, stop_discards_the_tasks_of_a_strand);
    tcase_add_test(tcase, wait_times_out_and_the_first_outcome_stands);
    tcase_add_test(tcase, then_runs_on_the_chosen_executor);
    tcase_add_test(tcase, cancelled_then_is_not_complete_while_its_executor_is_in_use);
    tcase_add_test(tcase, future_of_work_that_never_runs_says_why);
    tcase_add_test(tcase, long_chain_fails_without_recursion);
    tcase_add_test(tcase, timers_post_after_their_delay_and_can_be_cancelled);
    tcase_add_test(tcase, earlier_timer_fires_while_a_thread_is_held_and_a_later_one_waits);
    tcase_add_test(tcase, strands_and_timers_work_on_an_executor_with_no_context);
    return suite;
}
