/* Keeps output in logs/THOUSANDS/ID.ATTEMPT.STREAM, so that no directory grows huge. */
#include "store/logs.h"

#include "base/log.h"
#include "base/memory.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define JOBS_IN_A_DIRECTORY 1000
#define PATH_SIZE 64

struct logs {
    int dir_fd;
    _Atomic int64_t max_log;
    _Atomic int64_t min_free;
};

int logs_open(const char *state_dir, struct logs **out)
{
    char *path = xasprintf("%s/logs", state_dir);
    int fd = -1;

    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    int err = fd < 0 ? -errno : 0;

    free(path);
    if (err)
        return err;
    *out = xcalloc(1, sizeof **out);
    (*out)->dir_fd = fd;
    (*out)->max_log = INT64_MAX;
    return 0;
}

void logs_close(struct logs *logs)
{
    close(logs->dir_fd);
    free(logs);
}

void logs_set_limits(struct logs *logs, struct log_limits limits)
{
    logs->max_log = limits.max_log;
    logs->min_free = limits.min_free;
}

struct log_limits logs_get_limits(const struct logs *logs)
{
    return (struct log_limits){ .max_log = logs->max_log, .min_free = logs->min_free };
}

bool logs_have_room(const struct logs *logs)
{
    struct statvfs disk;

    if (fstatvfs(logs->dir_fd, &disk) < 0)
        return true;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= (uint64_t)logs->min_free;
}

static char *directory_of(struct log_name name, char path[PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "%" PRIu64, name.id / JOBS_IN_A_DIRECTORY);
    return path;
}

static char *path_of(struct log_name name, char path[PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "%" PRIu64 "/%" PRIu64 ".%" PRIu32 ".%s",
             name.id / JOBS_IN_A_DIRECTORY, name.id, name.attempt, stream_names[name.stream]);
    return path;
}

int logs_create(struct logs *logs, struct log_name name)
{
    char path[PATH_SIZE];

    /* logs_remove may take an empty directory away between the two steps. */
    for (int tries = 0; tries < 8; tries++) {
        int fd = openat(logs->dir_fd, path_of(name, path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                        0600);

        if (fd >= 0)
            return fd;
        if (errno != ENOENT)
            return -errno;
        if (mkdirat(logs->dir_fd, directory_of(name, path), 0700) < 0 && errno != EEXIST)
            return -errno;
    }
    return -ENOENT;
}

int logs_move_in(struct logs *logs, struct log_name name, int dir_fd, const char *file)
{
    char path[PATH_SIZE];

    if (renameat(dir_fd, file, logs->dir_fd, path_of(name, path)) == 0)
        return 0;
    if (errno != ENOENT)
        return -errno;

    /* An empty log brings its directory into being, and holds it there. */
    int fd = logs_create(logs, name);

    if (fd < 0)
        return fd;
    close(fd);
    return renameat(dir_fd, file, logs->dir_fd, path) < 0 ? -errno : 0;
}

int logs_read(struct logs *logs, struct log_name name)
{
    char path[PATH_SIZE];
    int fd = openat(logs->dir_fd, path_of(name, path), O_RDONLY | O_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

/* An idle keeper still has its last job's files open, and would keep their space from the disk. */
static void release_space(int fd)
{
    struct stat file;

    if (fstat(fd, &file) == 0 && file.st_nlink == 0 && ftruncate(fd, 0) < 0)
        log_debug("cannot empty a removed log: %s", strerror(errno));
    close(fd);
}

void logs_remove(struct logs *logs, struct log_name name)
{
    char path[PATH_SIZE];
    int fd = openat(logs->dir_fd, path_of(name, path), O_WRONLY | O_CLOEXEC);

    if (fd < 0 && errno == ENOENT)
        return;
    if (unlinkat(logs->dir_fd, path, 0) == 0)
        unlinkat(logs->dir_fd, directory_of(name, path), AT_REMOVEDIR);
    if (fd >= 0)
        release_space(fd);
}

struct sweep {
    job_id last_id;
    job_id highest_id;
    bool (*is_stored)(void *arg, job_id id);
    void *arg;
};

/* Calls visit for each entry whose name begins with a number. */
static void each_numbered(int parent_fd, const char *name, struct sweep *sweep,
                          void (*visit)(int dir_fd, const char *name, struct sweep *sweep))
{
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);

    if (!dir)
        return;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        if (isdigit((unsigned char)entry->d_name[0]))
            visit(fd, entry->d_name, sweep);
    }
    closedir(dir);
}

static void sweep_file(int dir_fd, const char *name, struct sweep *sweep)
{
    job_id id = strtoull(name, NULL, 10);

    if (id > sweep->last_id)
        sweep->highest_id = MAX(sweep->highest_id, id);
    else if (!sweep->is_stored(sweep->arg, id))
        unlinkat(dir_fd, name, 0);
}

static void sweep_directory(int dir_fd, const char *name, struct sweep *sweep)
{
    each_numbered(dir_fd, name, sweep, sweep_file);
}

job_id logs_sweep(struct logs *logs, job_id last_id, bool (*is_stored)(void *arg, job_id id),
                  void *arg)
{
    struct sweep sweep = { last_id, last_id, is_stored, arg };

    each_numbered(logs->dir_fd, ".", &sweep, sweep_directory);
    return sweep.highest_id;
}

/* Once a byte is dropped so are all later ones: a log is always a true beginning of the output. */
void log_writer_write(struct log_writer *writer, const void *data, size_t size)
{
    if (size == 0 || writer->truncated)
        return;

    int64_t room = logs_have_room(writer->logs) ? writer->logs->max_log - writer->size : 0;
    ssize_t written = 0;

    if (room > 0 && writer->fd < 0)
        writer->fd = logs_create(writer->logs, writer->name);
    if (room > 0 && writer->fd >= 0)
        written = write(writer->fd, data, MIN(size, (size_t)room));
    if (written > 0)
        writer->size += written;
    writer->truncated = written != (ssize_t)size;
}

void log_writer_close(struct log_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    writer->fd = -1;
}
