/* Random work from more threads than cores, racing with stop, drain, cancel and time-outs. They
 * are meant for TSan above all. Set SEED to repeat a run's choices, and ROUNDS to run longer. */
#include "lib_support.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKERS = 4,
    PRODUCERS = 4,
    ACTIONS = 150, /* of each producer in each round */
    MAX_TICKETS = PRODUCERS * ACTIONS * 4,
    UNITS = 3,
};

/* One for each thing that must have exactly one outcome. */
struct ticket {
    atomic_int outcomes;
    bool was_refused;
    void *items[2];
};

static struct ticket tickets[MAX_TICKETS];
static atomic_int tickets_taken, actions_done;
static unsigned base_seed;
static _Thread_local unsigned seed;

static tp_context *context;
static tp_strand *strand;
static tp_resource_pool *pool;
static tp_message_queue *queue;
static tp_coroutine_pool *coroutines;
static int strand_runs;      /* these are plain, for TSan to check that their users take turns */
static int resources[UNITS]; /* 1 while in use */
static atomic_int resources_discarded;

static unsigned pick(unsigned choices)
{
    return rand_r(&seed) % choices;
}

static tp_executor any_executor(void)
{
    return pick(4) ? tp_context_executor(context, pick(3)) : tp_strand_executor(strand);
}

static int64_t any_timeout(void)
{
    return pick(3) ? pick(200) * TP_MICROSECOND : TP_FOREVER;
}

static struct ticket *new_ticket(void)
{
    return &tickets[atomic_fetch_add_explicit(&tickets_taken, 1, memory_order_relaxed)];
}

static void punch(void *ticket)
{
    atomic_fetch_add_explicit(&((struct ticket *)ticket)->outcomes, 1, memory_order_relaxed);
}

static bool is_accepted(struct ticket *ticket, int err)
{
    if (err) {
        expect_eq(err, -ESHUTDOWN);
        ticket->was_refused = true;
    }
    return !err;
}

static void maybe_cancel(tp_future *future)
{
    if (!pick(4))
        tp_future_wait(future, pick(100) * TP_MICROSECOND);
    if (!pick(3))
        tp_future_cancel(future);
    tp_future_unref(future);
}

static void submit(tp_executor executor, tp_fn *run)
{
    struct ticket *ticket = new_ticket();

    is_accepted(ticket, tp_submit(executor, pick(3), &(tp_task){ run, punch, ticket }));
}

static void run_in_strand(void *ticket)
{
    strand_runs++;
    punch(ticket);
}

static void follow_up(void *ticket)
{
    submit(any_executor(), punch);
    submit(any_executor(), punch);
    submit(tp_strand_executor(strand), run_in_strand);
    punch(ticket);
}

static void act_with_task(void)
{
    submit(any_executor(), follow_up);
}

static void act_with_timer(void)
{
    struct ticket *ticket = new_ticket();
    tp_future *future;

    if (is_accepted(ticket, tp_post_after(any_executor(), pick(200) * TP_MICROSECOND,
                                          &(tp_task){ punch, punch, ticket }, &future)))
        maybe_cancel(future);
}

static void use_resources(void **items, size_t units)
{
    for (size_t i = 0; i < units; i++)
        expect_eq((*(int *)items[i])++, 0);
    sched_yield();
    for (size_t i = 0; i < units; i++)
        *(int *)items[i] = 0;
    expect_ok(tp_resource_pool_release(pool, units, items));
}

static int run_with_resources(void *ticket, tp_step *step)
{
    (void)step;
    use_resources(((struct ticket *)ticket)->items, 2);
    punch(ticket);
    return 0;
}

static int run_with_message(void *ticket, tp_step *step)
{
    (void)step;
    punch(((struct ticket *)ticket)->items[0]);
    punch(ticket);
    return 0;
}

static void post_message(void)
{
    struct ticket *message = new_ticket();

    is_accepted(message, tp_message_queue_post(queue, message));
}

static tp_step *any_conditional(void)
{
    struct ticket *ticket = new_ticket();
    tp_step *step;

    if (pick(2)) {
        expect_ok(tp_step_new(&step, any_executor(), run_with_resources, punch, ticket));
        expect_ok(tp_resource_pool_wrap(pool, 2, ticket->items, any_timeout(), step));
    } else {
        expect_ok(tp_step_new(&step, any_executor(), run_with_message, punch, ticket));
        expect_ok(tp_message_queue_wrap(queue, ticket->items, any_timeout(), step));
    }
    return step;
}

static void act_with_flow(void)
{
    tp_step *group, *late = any_conditional();

    expect_ok((pick(2) ? tp_series_new : tp_parallel_new)(&group, &test_allocator));
    expect_ok(tp_step_append(group, any_conditional()));
    tp_future *future = started(group);
    post_message();
    post_message(); /* so that there is one for every receiver */
    if (tp_step_append(group, late))
        tp_step_free(late);
    maybe_cancel(future);
}

static void act_with_blocking_wait(void)
{
    void *item;

    if (!tp_resource_pool_acquire(pool, 1, &item, pick(200) * TP_MICROSECOND))
        use_resources(&item, 1);
}

static int wander(void *ticket, void **value)
{
    void *message;

    (void)ticket;
    (void)value;
    tp_coroutine_yield();
    act_with_blocking_wait();
    tp_coroutine_sleep(pick(50) * TP_MICROSECOND);
    tp_coroutine_yield();
    if (!tp_message_queue_receive(queue, &message, any_timeout()))
        punch(message);
    return pick(8) ? 0 : tp_coroutine_fail(-EIO);
}

static void punch_coroutine(void *ticket, int status, void *value)
{
    (void)status;
    (void)value;
    punch(ticket);
}

static void act_with_coroutine(void)
{
    tp_coroutine_options options = { sizeof options, pick(2), .done = punch_coroutine };
    struct ticket *ticket = new_ticket();
    tp_future *future;

    post_message();
    if (is_accepted(ticket, tp_coroutine_submit(coroutines, wander, ticket, &options, &future)))
        maybe_cancel(future);
}

static void act_with_drain(void)
{
    tp_context_drain(context, pick(50) * TP_MICROSECOND);
}

static void *produce(void *own_seed)
{
    static void (*const actions[])(void) = {
        act_with_task,          act_with_task,      act_with_timer, act_with_flow,
        act_with_blocking_wait, act_with_coroutine, act_with_drain,
    };

    seed = number_of(own_seed);
    for (int i = 0; i < ACTIONS; i++) {
        actions[pick(ARRAY_LEN(actions))]();
        atomic_fetch_add_explicit(&actions_done, 1, memory_order_relaxed);
    }
    return NULL;
}

static void count_resource(void *unused, void *resource)
{
    (void)unused;
    expect_eq(*(int *)resource, 0);
    resources_discarded++;
}

static void punch_message(void *unused, void *message)
{
    (void)unused;
    punch(message);
}

static void open_round(void)
{
    tp_resource_pool_options for_pool = { sizeof for_pool, .discard = count_resource,
                                          .allocator = &test_allocator };
    tp_message_queue_options for_queue = { sizeof for_queue, .discard = punch_message,
                                           .allocator = &test_allocator };
    void *all[UNITS] = { &resources[0], &resources[1], &resources[2] };

    memset(tickets, 0, sizeof tickets);
    tickets_taken = actions_done = resources_discarded = 0;
    context = new_context(WORKERS);
    tp_coroutine_pool_options for_coroutines = { sizeof for_coroutines, context, .max_workers = 8,
                                                 .keep_alive_ns = TP_MILLISECOND };
    expect_ok(tp_strand_new(&strand, tp_context_executor(context, 1)));
    expect_ok(tp_resource_pool_new(&pool, UNITS, all, &for_pool));
    expect_ok(tp_message_queue_new(&queue, &for_queue));
    expect_ok(tp_coroutine_pool_new(&coroutines, &for_coroutines));
}

static void close_round(void)
{
    tp_coroutine_pool_free(coroutines);
    tp_strand_free(strand);
    tp_context_free(context);
    tp_resource_pool_free(pool);
    tp_message_queue_free(queue);

    expect_eq(resources_discarded, UNITS);
    for (int i = 0; i < tickets_taken; i++)
        expect_eq(tickets[i].outcomes, !tickets[i].was_refused);
}

static void do_nothing(void)
{
}

static void stop_context(void)
{
    tp_context_stop(context);
}

static void stop_coroutines(void)
{
    tp_coroutine_pool_stop(coroutines);
}

static void close_supplies(void)
{
    tp_resource_pool_close(pool);
    tp_message_queue_close(queue);
}

static void (*const upsets[])(void) = { do_nothing, stop_context, stop_coroutines, close_supplies };

static unsigned from_environment(const char *name, unsigned fallback)
{
    const char *value = getenv(name);

    return value ? strtoul(value, NULL, 10) : fallback;
}

START_TEST(every_task_runs_or_is_discarded_exactly_once_whatever_races_with_it)
{
    seed = base_seed + _i;
    for (unsigned round = 0; round < from_environment("ROUNDS", 10); round++) {
        pthread_t producers[PRODUCERS];
        int moment = pick(PRODUCERS * ACTIONS);

        open_round();
        for (int i = 0; i < PRODUCERS; i++)
            expect_ok(pthread_create(&producers[i], NULL, produce, number(pick(RAND_MAX))));
        wait_until(actions_done >= moment);
        upsets[_i]();
        for (int i = 0; i < PRODUCERS; i++)
            expect_ok(pthread_join(producers[i], NULL));

        if (tp_context_drain(context, TP_FOREVER))
            expect_ok(tp_context_join(context, TP_FOREVER));
        close_round();
    }
}
END_TEST

/* A lost wake-up hangs this. The pauses straddle the moment at which a worker stops spinning. */
START_TEST(post_wakes_a_worker_at_any_point_on_its_way_to_sleep)
{
    seed = base_seed;
    context = new_context(1 + _i);
    for (int i = 0; i < 1000; i++) {
        struct ticket ticket = { 0 };

        for (int64_t until = now_ns() + pick(100 * TP_MICROSECOND); now_ns() < until;)
            continue;
        expect_ok(tp_post(tp_context_executor(context, 0), punch, &ticket));
        expect_ok(tp_context_drain(context, TP_FOREVER));
        expect_eq(ticket.outcomes, 1);
    }
    tp_context_free(context);
}
END_TEST

enum {
    PRIORITIES = 8
};
static atomic_long posted[PRIORITIES];
static long ran[PRIORITIES], posted_by_last_task[PRIORITIES];

/* Whatever had been posted when the last task ran was there to be chosen instead of this one. */
static void check_order(void *arg)
{
    long priority = number_of(arg) % PRIORITIES;

    expect_eq(number_of(arg) / PRIORITIES, ran[priority]++);
    for (long other = 0; other < PRIORITIES; other++) {
        if (other > priority)
            expect_eq(ran[other] >= posted_by_last_task[other], true);
        posted_by_last_task[other] = posted[other];
    }
}

START_TEST(priority_order_holds_against_a_producer_at_full_speed)
{
    seed = base_seed;
    context = new_context(1);
    for (int i = 0; i < 200000; i++) {
        int priority = pick(PRIORITIES);

        expect_ok(tp_post(tp_context_executor(context, priority), check_order,
                          number(posted[priority] * PRIORITIES + priority)));
        posted[priority]++;
    }
    expect_ok(tp_context_drain(context, TP_FOREVER));
    for (int priority = 0; priority < PRIORITIES; priority++)
        expect_eq(ran[priority], posted[priority]);
    tp_context_free(context);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stress");
    TCase *tcase = library_case(suite, "stress");

    base_seed = from_environment("SEED", now_ns());
    printf("SEED=%u\n", base_seed);
    fflush(stdout);
    tcase_add_loop_test(tcase, every_task_runs_or_is_discarded_exactly_once_whatever_races_with_it,
                        0, ARRAY_LEN(upsets));
    tcase_add_loop_test(tcase, post_wakes_a_worker_at_any_point_on_its_way_to_sleep, 0, 3);
    tcase_add_test(tcase, priority_order_holds_against_a_producer_at_full_speed);
    return suite;
}
