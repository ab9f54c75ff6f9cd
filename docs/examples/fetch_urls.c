/* Fetch many URLs, at most eight at once, on one thread.
 *
 * Each fetch is a conditional on a pool of eight, and a parallel joins them. The transfer itself is
 * a coroutine, which finishes the step when it is done.
 */
#include "local_server.h"
#include "must.h"

#include <errno.h>
#include <poll.h>
#include <taskpool/taskpool.h>
#include <unistd.h>

enum {
    URLS = 200,
    AT_ONCE = 8
};

struct fetch {
    int page;
    tp_step *step;
};

static struct sockaddr_in server;
static tp_coroutine_pool *transfers;
static tp_resource_pool *slots;
static int fetched, under_way, most_under_way;

static int get(int fd, int page)
{
    char reply[256];
    size_t length = 0;

    if (connect(fd, (struct sockaddr *)&server, sizeof server) && errno != EINPROGRESS)
        return -errno;
    int err = tp_coroutine_wait_fd(fd, POLLOUT, 60 * TP_SECOND);
    if (err)
        return err;
    if (dprintf(fd, "GET /%d HTTP/1.0\r\n\r\n", page) < 0)
        return -errno;

    for (ssize_t got = 1; got > 0; length += got) {
        err = tp_coroutine_wait_fd(fd, POLLIN, 60 * TP_SECOND);
        if (err)
            return err;
        got = read(fd, reply + length, sizeof reply - 1 - length);
        if (got < 0)
            return -errno;
    }
    reply[length] = '\0';
    return strstr(reply, " 200 OK\r\n") ? 0 : -EPROTO;
}

static int transfer(void *arg, void **value)
{
    struct fetch *fetch = arg;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

    (void)value;
    if (fd < 0)
        return -errno;
    int err = get(fd, fetch->page);
    close(fd);
    return err;
}

static void end_fetch(void *arg, int status, void *value)
{
    struct fetch *fetch = arg;

    (void)value;
    under_way--;
    fetched += !status;
    must(tp_resource_pool_release(slots, 1, NULL));
    tp_step_finish(fetch->step, status);
}

static int begin_fetch(void *fetch, tp_step *step)
{
    tp_coroutine_options options = { .size = sizeof options, .done = end_fetch };

    (void)step;
    if (++under_way > most_under_way)
        most_under_way = under_way;
    must(tp_coroutine_submit(transfers, transfer, fetch, &options, NULL));
    return TP_PENDING;
}

int main(void)
{
    static struct fetch fetches[URLS];
    tp_context *context;
    tp_step *all;
    tp_future *outcome;

    must(local_server_start(&server));
    must(tp_context_new(&context, NULL));
    tp_executor executor = tp_context_executor(context, 0);
    tp_coroutine_pool_options options = { .size = sizeof options, .context = context };
    must(tp_coroutine_pool_new(&transfers, &options));
    must(tp_resource_pool_new(&slots, AT_ONCE, NULL, NULL));

    must(tp_parallel_new(&all, NULL));
    for (int page = 0; page < URLS; page++) {
        struct fetch *fetch = &fetches[page];

        fetch->page = page;
        must(tp_step_new(&fetch->step, executor, begin_fetch, NULL, fetch));
        must(tp_resource_pool_wrap(slots, 1, NULL, TP_FOREVER, fetch->step));
        must(tp_step_append(all, fetch->step));
    }
    tp_step_start(all, &outcome);

    must(tp_context_run_for(context, TP_FOREVER));
    printf("fetched %d of %d URLs, at most %d at once\n", fetched, URLS, most_under_way);
    must(tp_future_get(outcome, NULL));

    tp_future_unref(outcome);
    tp_resource_pool_free(slots);
    tp_coroutine_pool_free(transfers);
    tp_context_free(context);
    return 0;
}
