/* Resource pools and their conditionals. */
#include "lib_support.h"

#include <string.h>

static tp_context *context;
static tp_resource_pool *pool;
static char a[] = "a", b[] = "b", c[] = "c";

static tp_executor at(int priority)
{
    return tp_context_executor(context, priority);
}

static void note_resource(void *unused, void *resource)
{
    (void)unused;
    note(resource);
}

static void open_pool(size_t units, void *const *resources, tp_resource_pool_options options)
{
    options.size = sizeof options;
    options.allocator = &test_allocator;
    context = new_context(0);
    expect_ok(tp_resource_pool_new(&pool, units, resources, &options));
}

static void open_counted(size_t units)
{
    open_pool(units, NULL, (tp_resource_pool_options){ 0 });
}

static void close_pool(void)
{
    tp_resource_pool_free(pool);
    tp_context_free(context);
}

static void *take(void)
{
    void *resource;

    expect_ok(tp_resource_pool_acquire(pool, 1, &resource, 0));
    return resource;
}

static void give(void *resource)
{
    expect_ok(tp_resource_pool_release(pool, 1, &resource));
}

static tp_step *wrapped(size_t units, int64_t timeout_ns, tp_step *step)
{
    expect_ok(tp_resource_pool_wrap(pool, units, NULL, timeout_ns, step));
    return step;
}

/* Start a conditional that notes its name and keeps its units. */
static void ask(const char *name, int priority, size_t units)
{
    tp_step_start(wrapped(units, TP_FOREVER, noting_step(at(priority), name)), NULL);
}

/* Run what is ready, though conditionals still wait. */
static void run_ready(void)
{
    for (int i = 0; i < 10; i++)
        tp_context_run_for(context, 0);
}

START_TEST(pool_is_made_from_a_copy_of_an_array_or_from_a_count)
{
    void *resources[] = { a, b };

    open_pool(2, resources, (tp_resource_pool_options){ 0 });
    resources[0] = resources[1] = NULL;
    ck_assert_ptr_eq(take(), a);
    ck_assert_ptr_eq(take(), b);
    close_pool();

    open_counted(3);
    expect_ok(tp_resource_pool_acquire(pool, 3, NULL, 0));
    expect_eq(tp_resource_pool_acquire(pool, 1, NULL, 0), -ETIMEDOUT);
    close_pool();
}
END_TEST

static int note_slot(void *slot, tp_step *step)
{
    (void)step;
    note(*(void **)slot);
    return 0;
}

START_TEST(conditional_runs_once_it_has_a_resource_and_is_told_which)
{
    void *slot;

    open_pool(1, (void *[]){ a }, (tp_resource_pool_options){ 0 });
    take();
    tp_step *step = new_step(at(0), note_slot, &slot);
    expect_ok(tp_resource_pool_wrap(pool, 1, &slot, TP_FOREVER, step));
    tp_step_start(step, NULL);
    expect_eq(tp_context_run_for(context, TP_MILLISECOND), -ETIMEDOUT);
    ck_assert_str_eq(trace(), "");

    give(a);
    run_all(context);
    ck_assert_str_eq(trace(), "a");
    close_pool();
}
END_TEST

START_TEST(resource_is_sought_when_the_conditional_starts_not_when_it_is_made)
{
    open_counted(1);
    tp_step *step = wrapped(1, TP_FOREVER, noting_step(at(0), "ran"));
    ck_assert_uint_eq(tp_resource_pool_vacant(pool), 1);
    tp_step_start(step, NULL);
    ck_assert_uint_eq(tp_resource_pool_vacant(pool), 0);
    run_all(context);
    ck_assert_str_eq(trace(), "ran");
    close_pool();
}
END_TEST

static intptr_t turns;

static int take_turn(void *turn, tp_step *step)
{
    (void)step;
    expect_eq(number_of(turn), turns++);
    return tp_resource_pool_release(pool, 1, NULL);
}

START_TEST(hundred_thousand_waiters_take_no_thread_and_the_hand_over_never_recurses)
{
    size_t threads = thread_count();

    open_counted(0);
    for (int i = 0; i < 100000; i++)
        tp_step_start(wrapped(1, TP_FOREVER, new_step(at(0), take_turn, number(i))), NULL);
    expect_ok(tp_post(at(0), note, text("other work")));
    run_ready();
    ck_assert_str_eq(trace(), "other work");
    ck_assert_uint_eq(thread_count(), threads);

    expect_ok(tp_resource_pool_grow(pool, 1, NULL));
    ck_assert_int_eq(turns, 0);
    run_all(context);
    ck_assert_int_eq(turns, 100000);
    close_pool();
}
END_TEST

START_TEST(returned_resource_goes_to_the_first_waiter_and_no_newcomer_overtakes)
{
    open_counted(1);
    take();
    ask("first", 0, 1);
    ask("second", 0, 1);
    give(NULL);
    expect_eq(tp_resource_pool_acquire(pool, 1, NULL, 0), -ETIMEDOUT);
    run_ready();
    ck_assert_str_eq(trace(), "first");
    close_pool();
}
END_TEST

START_TEST(what_is_given_back_may_differ_but_never_be_more)
{
    open_pool(1, (void *[]){ a }, (tp_resource_pool_options){ 0 });
    take();
    expect_eq(tp_resource_pool_release(pool, 2, (void *[]){ b, c }), -EINVAL);
    give(b);
    expect_eq(tp_resource_pool_release(pool, 1, (void *[]){ c }), -EINVAL);
    ck_assert_ptr_eq(take(), b);
    close_pool();
}
END_TEST

static bool is_later_in_alphabet(void *unused, void *left, void *right)
{
    (void)unused;
    return strcmp(left, right) > 0;
}

static const struct {
    tp_resource_pool_options options;
    const char *order;
} policies[] = {
    { { 0 }, "bca" },
    { { .fifo = true }, "acb" },
    { { .prefer = is_later_in_alphabet }, "cba" },
};

START_TEST(latest_returned_resource_is_reused_first_unless_a_policy_says_otherwise)
{
    void *all[3];

    open_pool(3, (void *[]){ a, b, c }, policies[_i].options);
    expect_ok(tp_resource_pool_acquire(pool, 3, all, 0));
    give(a);
    give(c);
    give(b);
    for (int i = 0; i < 3; i++)
        note(take());
    ck_assert_str_eq(trace(), policies[_i].order);
    close_pool();
}
END_TEST

static atomic_int inside, entries;

static int enter_alone(void *unused, tp_step *step)
{
    (void)unused;
    (void)step;
    expect_eq(inside++, 0);
    entries++;
    nap();
    inside--;
    return tp_resource_pool_release(pool, 1, NULL);
}

START_TEST(pool_of_one_serialises_tasks_of_unrelated_series)
{
    tp_context *threaded = new_context(4);
    tp_executor executor = tp_context_executor(threaded, 0);

    open_counted(1);
    for (int i = 0; i < 10; i++) {
        tp_step *series;

        expect_ok(tp_series_new(&series, &test_allocator));
        for (int j = 0; j < 10; j++) {
            tp_step *step = new_step(executor, enter_alone, NULL);

            expect_ok(tp_step_append(series, wrapped(1, TP_FOREVER, step)));
        }
        tp_step_start(series, NULL);
    }
    expect_ok(tp_context_drain(threaded, TP_FOREVER));
    ck_assert_int_eq(entries, 100);
    tp_context_free(threaded);
    close_pool();
}
END_TEST

START_TEST(pools_grow_and_shrink)
{
    open_pool(1, (void *[]){ a }, (tp_resource_pool_options){ .discard = note_resource });
    take();
    expect_ok(tp_resource_pool_grow(pool, 2, (void *[]){ b, c }));
    ck_assert_ptr_eq(take(), b);

    expect_eq(tp_resource_pool_shrink(pool, 4), -EINVAL);
    expect_ok(tp_resource_pool_shrink(pool, 2));
    ck_assert_str_eq(trace(), "c");
    give(a);
    ck_assert_str_eq(trace(), "ca");
    give(b);
    ck_assert_uint_eq(tp_resource_pool_vacant(pool), 1);
    close_pool();
    ck_assert_str_eq(trace(), "cab");
}
END_TEST

START_TEST(waiters_are_ranked_by_priority)
{
    open_counted(0);
    ask("d", -1, 1);
    ask("b", 0, 1);
    ask("a", 7, 1);
    ask("c", 0, 1);
    for (int i = 0; i < 4; i++) {
        expect_ok(tp_resource_pool_grow(pool, 1, NULL));
        run_ready();
    }
    ck_assert_str_eq(trace(), "abcd");
    close_pool();
}
END_TEST

START_TEST(wait_that_is_cancelled_times_out_or_is_closed_loses_no_resource)
{
    open_counted(1);
    take();
    tp_future *cancelled = started(wrapped(1, TP_FOREVER, noting_step(at(0), "!")));
    tp_future *impatient = started(wrapped(1, 0, noting_step(at(0), "!")));
    tp_future *timed = started(wrapped(1, TP_MILLISECOND, noting_step(at(0), "!")));
    tp_future_cancel(cancelled);
    run_all(context);
    expect_eq(status_of(cancelled), -ECANCELED);
    expect_eq(status_of(impatient), -ETIMEDOUT);
    expect_eq(status_of(timed), -ETIMEDOUT);
    expect_eq(tp_resource_pool_acquire(pool, 1, NULL, TP_MILLISECOND), -ETIMEDOUT);

    tp_future *granted = started(wrapped(1, TP_FOREVER, noting_step(at(0), "!")));
    give(NULL);
    tp_future_cancel(granted);
    run_all(context);
    expect_eq(status_of(granted), -ECANCELED);

    take();
    tp_future *closed = started(wrapped(1, TP_FOREVER, noting_step(at(0), "!")));
    tp_resource_pool_close(pool);
    expect_eq(status_of(closed), -ESHUTDOWN);
    expect_eq(tp_resource_pool_acquire(pool, 1, NULL, TP_FOREVER), -ESHUTDOWN);
    expect_eq(tp_resource_pool_grow(pool, 1, NULL), -ESHUTDOWN);
    give(NULL);
    ck_assert_str_eq(trace(), "-----");
    close_pool();
}
END_TEST

START_TEST(stopping_the_context_ends_its_waits_and_returns_unused_grants)
{
    open_counted(1);
    tp_future *granted = started(wrapped(1, TP_FOREVER, noting_step(at(0), "!")));
    tp_future *waiting = started(wrapped(2, TP_FOREVER, noting_step(at(0), "!")));
    tp_context_free(context);
    expect_eq(status_of(granted), -ESHUTDOWN);
    expect_eq(status_of(waiting), -ESHUTDOWN);
    ck_assert_uint_eq(tp_resource_pool_vacant(pool), 1);
    tp_resource_pool_free(pool);
}
END_TEST

START_TEST(conditional_can_ask_for_several_units_and_smaller_ones_wait_behind_it)
{
    open_counted(3);
    take();
    ask("large ", 0, 3);
    ask("small", 0, 1);
    run_ready();
    ck_assert_str_eq(trace(), "");

    give(NULL);
    run_ready();
    ck_assert_str_eq(trace(), "large ");
    give(NULL);
    run_all(context);
    ck_assert_str_eq(trace(), "large small");
    close_pool();
}
END_TEST

START_TEST(waiter_larger_than_the_pool_holds_nobody_up)
{
    open_counted(1);
    ask("large", 0, 2);
    take();
    give(NULL);
    expect_ok(tp_resource_pool_grow(pool, 1, NULL));
    run_all(context);
    ck_assert_str_eq(trace(), "large");
    close_pool();
}
END_TEST

START_TEST(conditional_on_the_system_executor_waits_and_times_out)
{
    expect_ok(tp_resource_pool_new(&pool, 0, NULL, NULL));
    tp_future *patient = started(wrapped(1, TP_FOREVER, noting_step(tp_system_executor(), "a")));
    tp_step *timed = wrapped(1, TP_MILLISECOND, noting_step(tp_system_executor(), "!"));
    expect_eq(status_of(started(timed)), -ETIMEDOUT);
    expect_ok(tp_resource_pool_grow(pool, 1, NULL));
    expect_ok(status_of(patient));
    ck_assert_str_eq(trace(), "-a");
    tp_resource_pool_free(pool);
}
END_TEST

START_TEST(bad_requests_are_refused)
{
    void *slot;
    tp_step *series;

    open_pool(1, (void *[]){ a }, (tp_resource_pool_options){ 0 });
    expect_eq(tp_resource_pool_acquire(pool, 0, &slot, 0), -EINVAL);
    expect_eq(tp_resource_pool_acquire(pool, 1, NULL, 0), -EINVAL);
    expect_eq(tp_resource_pool_grow(pool, 1, NULL), -EINVAL);
    expect_eq(tp_resource_pool_release(pool, 1, NULL), -EINVAL);

    expect_ok(tp_series_new(&series, &test_allocator));
    expect_eq(tp_resource_pool_wrap(pool, 1, &slot, 0, series), -EINVAL);
    tp_step_free(series);

    tp_step *step = noting_step(at(0), "!");
    expect_ok(tp_resource_pool_wrap(pool, 1, &slot, 0, step));
    expect_eq(tp_resource_pool_wrap(pool, 1, &slot, 0, step), -EINVAL);
    tp_step_free(step);
    ck_assert_uint_eq(tp_resource_pool_vacant(pool), 1);
    close_pool();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("resource pool");
    TCase *tcase = library_case(suite, "resource pool");

    tcase_add_test(tcase, pool_is_made_from_a_copy_of_an_array_or_from_a_count);
    tcase_add_test(tcase, conditional_runs_once_it_has_a_resource_and_is_told_which);
    tcase_add_test(tcase, resource_is_sought_when_the_conditional_starts_not_when_it_is_made);
    tcase_add_test(tcase, hundred_thousand_waiters_take_no_thread_and_the_hand_over_never_recurses);
    tcase_add_test(tcase, returned_resource_goes_to_the_first_waiter_and_no_newcomer_overtakes);
    tcase_add_test(tcase, what_is_given_back_may_differ_but_never_be_more);
    tcase_add_loop_test(tcase,
                        latest_returned_resource_is_reused_first_unless_a_policy_says_otherwise, 0,
                        ARRAY_LEN(policies));
    tcase_add_test(tcase, pool_of_one_serialises_tasks_of_unrelated_series);
    tcase_add_test(tcase, pools_grow_and_shrink);
    tcase_add_test(tcase, waiters_are_ranked_by_priority);
    tcase_add_test(tcase, wait_that_is_cancelled_times_out_or_is_closed_loses_no_resource);
    tcase_add_test(tcase, stopping_the_context_ends_its_waits_and_returns_unused_grants);
    tcase_add_test(tcase, conditional_can_ask_for_several_units_and_smaller_ones_wait_behind_it);
    tcase_add_test(tcase, waiter_larger_than_the_pool_holds_nobody_up);
    tcase_add_test(tcase, conditional_on_the_system_executor_waits_and_times_out);
    tcase_add_test(tcase, bad_requests_are_refused);
    return suite;
}
