/* Runs posted tasks on a libevent loop, which an eventfd wakes. */
#include "base/loop.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct tasks {
    tp_task *items;
    size_t count;
    size_t capacity;
};

struct loop {
    struct event_base *base;
    struct event *wake;
    int wake_fd;
    struct tasks running; /* the loop's thread's own */

    pthread_mutex_t lock; /* guards posted; no other lock is taken inside it */
    struct tasks posted;
};

/* Returns whether there were any. */
static bool run_posted(struct loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    struct tasks taken = loop->posted;
    loop->posted = loop->running;
    pthread_mutex_unlock(&loop->lock);

    for (size_t i = 0; i < taken.count; i++)
        taken.items[i].run(taken.items[i].arg);
    loop->running = (struct tasks){ .items = taken.items, .capacity = taken.capacity };
    return taken.count > 0;
}

static void on_wake(evutil_socket_t fd, short what, void *arg)
{
    eventfd_t count;

    (void)what;
    eventfd_read(fd, &count);
    run_posted(arg);
}

static int submit(void *self, int priority, tp_mode mode, const tp_task *task)
{
    struct loop *loop = self;
    struct tasks *posted = &loop->posted;

    (void)priority;
    (void)mode;
    pthread_mutex_lock(&loop->lock);
    bool was_empty = posted->count == 0;
    posted->items =
        array_reserve(posted->items, &posted->capacity, posted->count + 1, sizeof *task);
    posted->items[posted->count++] = *task;
    pthread_mutex_unlock(&loop->lock);

    if (was_empty)
        eventfd_write(loop->wake_fd, 1);
    return 0;
}

static const tp_executor_ops executor_ops = { .size = sizeof executor_ops, .submit = submit };

int loop_new(struct loop **out)
{
    int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (wake_fd < 0)
        return -errno;

    struct event_config *config = must(event_config_new());

    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME |
                                      EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base) {
        close(wake_fd);
        return -EMFILE;
    }

    struct loop *loop = xcalloc(1, sizeof *loop);

    loop->base = base;
    loop->wake_fd = wake_fd;
    loop->wake = must(event_new(base, wake_fd, EV_READ | EV_PERSIST, on_wake, loop));
    event_add(loop->wake, NULL);
    pthread_mutex_init(&loop->lock, NULL);
    *out = loop;
    return 0;
}

void loop_finish(struct loop *loop)
{
    while (run_posted(loop))
        continue;
}

void loop_free(struct loop *loop)
{
    loop_finish(loop);
    event_free(loop->wake);
    event_base_free(loop->base);
    close(loop->wake_fd);
    pthread_mutex_destroy(&loop->lock);
    free(loop->posted.items);
    free(loop->running.items);
    free(loop);
}

struct event_base *loop_base(const struct loop *loop)
{
    return loop->base;
}

tp_executor loop_executor(struct loop *loop)
{
    return (tp_executor){ .ops = &executor_ops, .self = loop };
}

void loop_run(struct loop *loop)
{
    event_base_dispatch(loop->base);
}

void loop_stop(struct loop *loop)
{
    event_base_loopbreak(loop->base);
}

void timer_set(struct event *timer, int64_t delay_us)
{
    if (delay_us == NEVER) {
        event_del(timer);
        return;
    }

    struct timeval delay = { 0 };

    if (delay_us > 0)
        delay = (struct timeval){ .tv_sec = delay_us / SECOND, .tv_usec = delay_us % SECOND };
    event_add(timer, &delay);
}

void must_post(tp_executor executor, void (*fn)(void *arg), void *arg)
{
    if (tp_post(executor, fn, arg) == -ENOMEM)
        out_of_memory();
}
