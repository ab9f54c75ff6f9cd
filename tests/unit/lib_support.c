/* What the tests of libtaskpool share: gates, a trace of what ran, and an allocator that counts. */
#include "lib_support.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

atomic_long allocations, live_allocations, fail_at;

static pthread_mutex_t trace_lock = PTHREAD_MUTEX_INITIALIZER;
static char trace_text[4096];

void expect_eq_at(long long actual, long long expected, const char *text, const char *file,
                  int line)
{
    if (actual != expected)
        ck_abort_msg("%s:%d: %s is %lld, not %lld", file, line, text, actual, expected);
}

void nap(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = 100 * TP_MICROSECOND }, NULL);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    expect_ok(clock_gettime(clock, &time));
    return time.tv_sec * TP_SECOND + time.tv_nsec;
}

int64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t cpu_time_ns(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

size_t thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    size_t threads = 0;

    ck_assert_ptr_nonnull(tasks);
    for (struct dirent *entry; (entry = readdir(tasks));)
        threads += entry->d_name[0] != '.';
    closedir(tasks);
    return threads;
}

void *number(intptr_t value)
{
    return (void *)value;
}

intptr_t number_of(const void *pointer)
{
    return (intptr_t)pointer;
}

/* The counts are relaxed so that they order nothing, which would hide races from TSan. */
static void *allocate(void *self, size_t size)
{
    (void)self;
    if (atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed) + 1 == fail_at)
        return NULL;
    atomic_fetch_add_explicit(&live_allocations, 1, memory_order_relaxed);
    return malloc(size);
}

static void release(void *self, void *memory)
{
    (void)self;
    free(memory);
    atomic_fetch_sub_explicit(&live_allocations, 1, memory_order_relaxed);
}

const tp_allocator test_allocator = { .allocate = allocate, .release = release };

static void set_up(void)
{
    allocations = 0;
    fail_at = 0;
    trace_text[0] = '\0';
}

static void tear_down(void)
{
    ck_assert_int_eq(live_allocations, 0);
}

TCase *library_case(Suite *suite, const char *name)
{
    TCase *tcase = tcase_create(name);

    tcase_add_checked_fixture(tcase, set_up, tear_down);
    suite_add_tcase(suite, tcase);
    return tcase;
}

tp_context *new_context(size_t threads)
{
    tp_context_options options = {
        .size = sizeof options,
        .threads = threads,
        .allocator = &test_allocator,
    };
    tp_context *context;

    expect_ok(tp_context_new(&context, &options));
    return context;
}

void run_all(tp_context *context)
{
    expect_ok(tp_context_run_for(context, TP_FOREVER));
}

int status_of(tp_future *future)
{
    int status = tp_future_get(future, NULL);

    tp_future_unref(future);
    return status;
}

void note(void *string)
{
    pthread_mutex_lock(&trace_lock);
    size_t length = strlen(trace_text);
    snprintf(trace_text + length, sizeof trace_text - length, "%s", (const char *)string);
    pthread_mutex_unlock(&trace_lock);
}

void count(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

void never(void *unused)
{
    (void)unused;
    ck_abort_msg("a callback ran that must not");
}

const char *trace(void)
{
    return trace_text;
}

void *text(const char *string)
{
    return (void *)string;
}

static int note_step(void *string, tp_step *step)
{
    (void)step;
    note(string);
    return 0;
}

static void note_discard(void *unused)
{
    (void)unused;
    note(text("-"));
}

tp_step *new_step(tp_executor executor, tp_step_fn *run, void *arg)
{
    tp_step *step;

    expect_ok(tp_step_new(&step, executor, run, note_discard, arg));
    return step;
}

tp_step *noting_step(tp_executor executor, const char *string)
{
    return new_step(executor, note_step, text(string));
}

tp_future *started(tp_step *step)
{
    tp_future *future;

    tp_step_start(step, &future);
    return future;
}

void gate_init(struct gate *gate)
{
    expect_ok(sem_init(&gate->reached, 0, 0));
    expect_ok(sem_init(&gate->opened, 0, 0));
}

void gate_task(void *arg)
{
    struct gate *gate = arg;

    expect_ok(sem_post(&gate->reached));
    expect_ok(sem_wait(&gate->opened));
}

void gate_await(struct gate *gate)
{
    expect_ok(sem_wait(&gate->reached));
}

void gate_open(struct gate *gate)
{
    expect_ok(sem_post(&gate->opened));
}

void gate_block(struct gate *gate, tp_executor executor)
{
    gate_init(gate);
    expect_ok(tp_post(executor, gate_task, gate));
    gate_await(gate);
}
