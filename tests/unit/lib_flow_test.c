/* Message queues, series and parallels. */
#include "lib_support.h"

#include <string.h>

static tp_context *context;
static tp_message_queue *queue;

static tp_executor at(int priority)
{
    return tp_context_executor(context, priority);
}

static void note_message(void *unused, void *message)
{
    (void)unused;
    note(message);
}

static void open_queue(tp_message_queue_options options)
{
    options.size = sizeof options;
    options.allocator = &test_allocator;
    expect_ok(tp_message_queue_new(&queue, &options));
}

static void post(const char *message)
{
    expect_ok(tp_message_queue_post(queue, text(message)));
}

static void *receive(void)
{
    void *message;

    expect_ok(tp_message_queue_receive(queue, &message, 0));
    return message;
}

static int note_slot(void *slot, tp_step *step)
{
    (void)step;
    note(*(void **)slot);
    return 0;
}

static tp_future *start_receiver(void **slot)
{
    tp_step *step = new_step(at(0), note_slot, slot);

    expect_ok(tp_message_queue_wrap(queue, slot, TP_FOREVER, step));
    return started(step);
}

START_TEST(message_queue_has_no_fixed_length_and_is_first_in_first_out)
{
    open_queue((tp_message_queue_options){ 0 });
    for (int i = 0; i < 100000; i++)
        expect_ok(tp_message_queue_post(queue, number(i)));
    ck_assert_uint_eq(tp_message_queue_length(queue), 100000);
    for (int i = 0; i < 100000; i++)
        expect_eq(number_of(receive()), i);
    tp_message_queue_free(queue);
}
END_TEST

static bool is_shorter(void *unused, void *left, void *right)
{
    (void)unused;
    return strlen(left) < strlen(right);
}

static const struct {
    tp_message_queue_options options;
    const char *order;
} policies[] = {
    { { .lifo = true }, "cbba" },
    { { .prefer = is_shorter }, "acbb" },
};

START_TEST(policy_changes_the_order_of_messages)
{
    open_queue(policies[_i].options);
    post("a");
    post("bb");
    post("c");
    for (int i = 0; i < 3; i++)
        note(receive());
    ck_assert_str_eq(trace(), policies[_i].order);
    tp_message_queue_free(queue);
}
END_TEST

START_TEST(each_message_arrives_once_whether_posted_or_sought_first)
{
    void *slots[2];

    context = new_context(0);
    open_queue((tp_message_queue_options){ 0 });
    post("early ");
    tp_future *first = start_receiver(&slots[0]), *second = start_receiver(&slots[1]);
    post("late");
    run_all(context);
    expect_ok(status_of(first));
    expect_ok(status_of(second));
    ck_assert_str_eq(trace(), "early late");
    expect_eq(tp_message_queue_receive(queue, slots, 0), -ETIMEDOUT);
    tp_message_queue_free(queue);
    tp_context_free(context);
}
END_TEST

START_TEST(message_of_a_discarded_receiver_goes_back_to_the_front)
{
    void *slot;

    context = new_context(0);
    open_queue((tp_message_queue_options){ 0 });
    post("a");
    post("b");
    tp_future *receiver = start_receiver(&slot);
    tp_context_free(context);
    expect_eq(status_of(receiver), -ESHUTDOWN);
    post("c");
    for (int i = 0; i < 3; i++)
        note(receive());
    ck_assert_str_eq(trace(), "-abc");
    tp_message_queue_free(queue);
}
END_TEST

START_TEST(closing_a_queue_wakes_waiters_and_hands_back_what_was_undelivered)
{
    void *slot;

    context = new_context(0);
    open_queue((tp_message_queue_options){ 0 });
    tp_future *waiting = start_receiver(&slot);
    tp_message_queue_free(queue);
    expect_eq(status_of(waiting), -ESHUTDOWN);

    open_queue((tp_message_queue_options){ .discard = note_message });
    post("a");
    post("b");
    post("c");
    tp_future *granted = start_receiver(&slot);
    tp_message_queue_close(queue);
    expect_eq(tp_message_queue_post(queue, NULL), -ESHUTDOWN);
    tp_message_queue_free(queue);
    tp_context_free(context);
    expect_eq(status_of(granted), -ESHUTDOWN);
    ck_assert_str_eq(trace(), "-bca-");
}
END_TEST

/* A series or a parallel of the steps, up to NULL. */
static tp_step *group_of(int (*make)(tp_step **, const tp_allocator *), tp_step *const *steps)
{
    tp_step *group;

    expect_ok(make(&group, &test_allocator));
    while (*steps)
        expect_ok(tp_step_append(group, *steps++));
    return group;
}

#define series_of(...) group_of(tp_series_new, (tp_step *[]){ __VA_ARGS__, NULL })
#define parallel_of(...) group_of(tp_parallel_new, (tp_step *[]){ __VA_ARGS__, NULL })

static int run_flow(tp_step *flow)
{
    tp_future *future = started(flow);

    run_all(context);
    return status_of(future);
}

START_TEST(series_runs_its_steps_one_after_another)
{
    context = new_context(0);
    expect_ok(run_flow(series_of(noting_step(at(0), "a"), noting_step(at(9), "b"), series_of(NULL),
                                 noting_step(at(5), "c"))));
    ck_assert_str_eq(trace(), "abc");
    tp_context_free(context);
}
END_TEST

static int extend(void *left, tp_step *step)
{
    if (!--*(int *)left)
        return 0;
    return tp_step_append(tp_step_parent(step), new_step(at(0), extend, left));
}

START_TEST(series_can_be_extended_while_it_runs_and_not_after)
{
    int left = 100000;

    context = new_context(0);
    tp_step *series = series_of(new_step(at(0), extend, &left));
    tp_future *future = started(series);
    expect_ok(tp_step_append(series, noting_step(at(0), "appended")));
    run_all(context);
    ck_assert_int_eq(left, 0);
    ck_assert_str_eq(trace(), "appended");

    tp_step *late = noting_step(at(0), "!");
    expect_eq(tp_step_append(series, late), -EALREADY);
    tp_step_free(late);
    expect_ok(status_of(future));
    tp_context_free(context);
}
END_TEST

static int leave_pending(void *pending, tp_step *step)
{
    *(tp_step **)pending = step;
    return TP_PENDING;
}

START_TEST(step_may_finish_later_from_a_callback)
{
    tp_step *pending;

    context = new_context(0);
    tp_future *future =
        started(series_of(new_step(at(0), leave_pending, &pending), noting_step(at(0), "next")));
    run_all(context);
    ck_assert_str_eq(trace(), "");

    tp_step_finish(pending, 0);
    run_all(context);
    ck_assert_str_eq(trace(), "next");
    expect_ok(status_of(future));
    tp_context_free(context);
}
END_TEST

START_TEST(cancelled_series_finishes_the_step_under_way_and_discards_the_rest)
{
    tp_step *pending;

    context = new_context(0);
    tp_future *future =
        started(series_of(new_step(at(0), leave_pending, &pending), noting_step(at(0), "!"),
                          parallel_of(noting_step(at(0), "!"), noting_step(at(0), "!"))));
    run_all(context);
    tp_future_cancel(future);
    expect_eq(tp_future_wait(future, 0), -ETIMEDOUT);
    tp_step_finish(pending, 0);
    expect_eq(status_of(future), -ECANCELED);
    ck_assert_str_eq(trace(), "---");
    tp_context_free(context);
}
END_TEST

static int fail_with(void *error, tp_step *step)
{
    (void)step;
    return number_of(error);
}

START_TEST(failed_step_ends_its_series_however_long)
{
    context = new_context(0);
    tp_step *series = series_of(new_step(at(0), fail_with, number(-EIO)));
    for (int i = 0; i < 100000; i++) {
        tp_step *step;

        expect_ok(tp_step_new(&step, at(0), leave_pending, NULL, NULL));
        expect_ok(tp_step_append(series, step));
    }
    expect_eq(run_flow(series), -EIO);
    tp_context_free(context);
}
END_TEST

START_TEST(parallel_joins_series_and_reports_the_first_failure)
{
    context = new_context(0);
    tp_step *left = series_of(noting_step(at(0), "a"), noting_step(at(0), "c"));
    tp_step *right = series_of(noting_step(at(0), "b"), noting_step(at(0), "d"));
    expect_ok(run_flow(series_of(parallel_of(left, right), noting_step(at(9), "e"))));
    ck_assert_str_eq(trace(), "abcde");

    tp_step *mixed = parallel_of(new_step(at(0), fail_with, number(-EIO)),
                                 new_step(at(1), fail_with, number(-EPIPE)),
                                 series_of(noting_step(at(0), "f"), noting_step(at(0), "g")));
    expect_eq(run_flow(mixed), -EPIPE);
    ck_assert_str_eq(trace(), "abcdefg");
    tp_context_free(context);
}
END_TEST

START_TEST(step_joins_one_group_and_never_itself)
{
    context = new_context(0);
    tp_step *task = noting_step(at(0), "!"), *other = noting_step(at(0), "!");
    tp_step *inner = series_of(task), *outer = parallel_of(inner);

    expect_eq(tp_step_append(outer, task), -EINVAL);
    expect_eq(tp_step_append(outer, outer), -EINVAL);
    expect_eq(tp_step_append(inner, outer), -EINVAL);
    expect_eq(tp_step_append(task, other), -EINVAL);
    expect_eq(tp_step_new(&task, at(0), NULL, NULL, NULL), -EINVAL);
    tp_step_free(outer);
    tp_step_free(other);
    ck_assert_str_eq(trace(), "--");
    tp_context_free(context);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("flow");
    TCase *tcase = library_case(suite, "flow");

    tcase_add_test(tcase, message_queue_has_no_fixed_length_and_is_first_in_first_out);
    tcase_add_loop_test(tcase, policy_changes_the_order_of_messages, 0, ARRAY_LEN(policies));
    tcase_add_test(tcase, each_message_arrives_once_whether_posted_or_sought_first);
    tcase_add_test(tcase, message_of_a_discarded_receiver_goes_back_to_the_front);
    tcase_add_test(tcase, closing_a_queue_wakes_waiters_and_hands_back_what_was_undelivered);
    tcase_add_test(tcase, series_runs_its_steps_one_after_another);
    tcase_add_test(tcase, series_can_be_extended_while_it_runs_and_not_after);
    tcase_add_test(tcase, step_may_finish_later_from_a_callback);
    tcase_add_test(tcase, cancelled_series_finishes_the_step_under_way_and_discards_the_rest);
    tcase_add_test(tcase, failed_step_ends_its_series_however_long);
    tcase_add_test(tcase, parallel_joins_series_and_reports_the_first_failure);
    tcase_add_test(tcase, step_joins_one_group_and_never_itself);
    return suite;
}
