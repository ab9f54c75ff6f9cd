/* Makes, finds and removes keepers' files. */
#include "runner/keeper_files.h"

#include "base/fds.h"
#include "base/memory.h"
#include "keeper/packet.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define PATH_SIZE (KEEPER_NAME_SIZE + 16)
#define SOCKET "socket"
#define RECORD "record"

static const struct keeper_report idle_report = { .version = KEEPER_VERSION, .phase = PHASE_IDLE };

static char *path_of(const char *name, const char *suffix, char path[PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "%s.%s", name, suffix);
    return path;
}

static int open_file(int dir, const char *name, const char *suffix, int flags)
{
    char path[PATH_SIZE];
    int fd = openat(dir, path_of(name, suffix, path), flags | O_CLOEXEC, 0600);

    return fd < 0 ? -errno : fd;
}

static void remove_file(int dir, const char *name, const char *suffix)
{
    char path[PATH_SIZE];

    unlinkat(dir, path_of(name, suffix, path), 0);
}

int keeper_files_open(const char *state_dir)
{
    char *path = xasprintf("%s/keepers", state_dir);
    int fd = -1;

    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    int result = fd < 0 ? -errno : fd;
    free(path);
    return result;
}

/* The address goes through the directory's descriptor, as its path may be too long for one. */
static int new_socket(int dir, const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s." SOCKET, dir, name);

    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return fd < 0 ? -errno : fd;
}

static int create_listener(int dir, const char *name, int *fd)
{
    struct sockaddr_un address;

    *fd = new_socket(dir, name, &address);
    if (*fd < 0)
        return *fd;
    remove_file(dir, name, SOCKET);
    if (bind(*fd, (struct sockaddr *)&address, sizeof address) || listen(*fd, SOMAXCONN))
        return -errno;
    return 0;
}

/* A new record is written now, so that the keeper needs no more room on a disk that has filled. */
static int create_record(int dir, const char *name, int *fd)
{
    *fd = open_file(dir, name, RECORD, O_RDWR | O_CREAT);
    if (*fd < 0)
        return *fd;
    return lseek(*fd, 0, SEEK_END) == 0 ? record_write(*fd, &idle_report) : 0;
}

int keeper_files_create(int dir, const char *name, int fds[KEEPER_FD_COUNT + 1])
{
    int ends[2];
    int err = packet_pair(ends);
    if (err)
        return err;

    fds[KEEPER_CONNECTION] = ends[0];
    fds[KEEPER_LISTENER] = -1;
    fds[KEEPER_FD_COUNT] = ends[1];
    err = create_record(dir, name, &fds[KEEPER_RECORD]);
    if (!err)
        err = create_listener(dir, name, &fds[KEEPER_LISTENER]);
    if (err)
        close_fds(fds, KEEPER_FD_COUNT + 1);
    return err;
}

int keeper_files_connect(int dir, const char *name)
{
    struct sockaddr_un address;
    int fd = new_socket(dir, name, &address);

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;

    int err = errno == ENOENT || errno == ECONNREFUSED ? -ESRCH : -errno;
    close(fd);
    return err;
}

int keeper_files_read_record(int dir, const char *name, struct keeper_report *out)
{
    int fd = open_file(dir, name, RECORD, O_RDONLY);
    if (fd < 0 && fd != -ENOENT)
        return fd;

    int err = 0;
    if (fd >= 0 && lseek(fd, 0, SEEK_END) != 0)
        err = record_read(fd, out);
    else
        *out = idle_report;
    close_fds(&fd, 1);
    return err;
}

int keeper_files_create_spare(int dir, const char *name, enum stream stream)
{
    return open_file(dir, name, stream_names[stream], O_WRONLY | O_CREAT | O_TRUNC);
}

int keeper_files_publish(int dir, const char *name, struct logs *logs, struct log_name log)
{
    char path[PATH_SIZE];
    struct stat spare;

    if (fstatat(dir, path_of(name, stream_names[log.stream], path), &spare, 0))
        return errno == ENOENT ? -ENODATA : -errno;
    return spare.st_size > 0 ? logs_move_in(logs, log, dir, path) : -ENODATA;
}

void keeper_files_remove(int dir, const char *name)
{
    remove_file(dir, name, SOCKET);
    remove_file(dir, name, RECORD);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        remove_file(dir, name, stream_names[stream]);
}

void keeper_files_clean(int dir, bool (*is_wanted)(const char *name, void *arg), void *arg)
{
    struct dirent **entries;
    int count = scandirat(dir, ".", &entries, NULL, NULL);
    if (count < 0)
        return;

    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        char *name = must(strndup(file, strcspn(file, ".")));

        if (*name && !is_wanted(name, arg))
            unlinkat(dir, file, 0);
        free(name);
        free(entries[i]);
    }
    free(entries);
}
