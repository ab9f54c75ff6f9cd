/* A module with one handler, wait_for_file. It ends once a file exists and has stopped changing, so
 * that jobs which come after it start when an upload is complete.
 *
 *   args:   {"path": "/srv/in/data.csv", "settle": 2}     (settle is in seconds; default 1)
 *   result: {"size": 4096}
 */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <taskpool/handler.h>

struct look {
    const char *path;
    struct stat file;
};

/* A network file system can keep stat waiting, so this runs on a thread meant for blocking. */
static int look_at_file(void *arg, void **value)
{
    struct look *look = arg;

    (void)value;
    return stat(look->path, &look->file) == 0 ? 0 : -errno;
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static int wait_for_file(tp_job *job)
{
    struct look look = { .file.st_size = -1 };
    double settle = 1;
    json_error_t error;

    if (json_unpack_ex(tp_job_args(job), &error, JSON_STRICT, "{s:s, s?F}", "path", &look.path,
                       "settle", &settle) != 0)
        return tp_job_fail(job, "args: %s", error.text);
    if (look.path[0] != '/' || settle < 0.01 || settle > 86400)
        return tp_job_fail(job, "args: path must be absolute, and settle from 0.01 to 86400");

    tp_job_printf(job, "waiting for %s\n", look.path);
    for (;;) {
        struct stat before = look.file;

        int err = tp_coroutine_call(look_at_file, &look, NULL);
        if (err && err != -ENOENT)
            return tp_job_fail(job, "%s: %s", look.path, strerror(-err));
        if (!err && is_unchanged(&before, &look.file))
            return tp_job_set_result(job, json_pack("{s:I}", "size", (json_int_t)before.st_size));

        /* The thread runs other jobs meanwhile. Cancelling or a timeout ends the sleep. */
        err = tp_coroutine_sleep((int64_t)(settle * TP_SECOND));
        if (err)
            return err;
    }
}

static const tp_handler handlers[] = {
    { .name = "wait_for_file", .run = wait_for_file },
};

TP_MODULE(handlers);
