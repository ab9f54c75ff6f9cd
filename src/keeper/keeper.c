/* A keeper: its connection to the daemon, its output files and its record.
 *
 * It reads one daemon's orders to their end before it accepts the next daemon. So what it first
 * tells a new daemon is final: if that is not about an attempt, the attempt will never start. */
#include "keeper/roles.h"

#include "base/fds.h"
#include "keeper/memory_file.h"
#include "keeper/packet.h"
#include "keeper/work.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct output {
    int fd; /* or -1 */
    int64_t size;
    bool is_cut; /* the rest is dropped, so that what is kept has no hole */
};

struct keeper {
    struct work work;
    int connection; /* or -1 */
    int listener;
    struct keeper_report told; /* what the connected daemon knows */
    struct output outputs[OUTPUT_COUNT];
};

static bool disk_has_room(int fd, int64_t min_free)
{
    struct statvfs disk;

    return fstatvfs(fd, &disk) || (uint64_t)disk.f_bavail * disk.f_frsize >= (uint64_t)min_free;
}

static void write_output(struct work *work, int index, const void *data, size_t size)
{
    struct output *output = &CONTAINER_OF(work, struct keeper, work)->outputs[index];
    ssize_t written = 0;

    if (!output->is_cut && disk_has_room(output->fd, work->order.min_free)) {
        size_t room = work->order.max_log - output->size;
        written = write(output->fd, data, size < room ? size : room);
    }
    if (written > 0) {
        output->size += written;
        work->report.written |= OUTPUT_BIT(index);
    }
    if (written != (ssize_t)size) {
        output->is_cut = true;
        work->report.result.truncated = true;
    }
}

/* A file that was written to is a job's log now. An empty one serves the next attempt. */
static void renew_outputs(struct keeper *keeper, int files[ORDER_FILE_COUNT])
{
    for (int index = 0; index < OUTPUT_COUNT; index++) {
        struct output *output = &keeper->outputs[index];
        int *file = &files[FILE_STDOUT + index];

        if (output->size > 0 || *file >= 0) {
            close_fds(&output->fd, 1);
            output->fd = *file;
        }
        *output = (struct output){ .fd = output->fd };
        *file = -1;
    }
}

static void start(struct keeper *keeper, const struct order *order, int fds[PACKET_MAX_FDS])
{
    int files[ORDER_FILE_COUNT];
    size_t taken = 0;

    for (int file = 0; file < ORDER_FILE_COUNT; file++) {
        files[file] = -1;
        if (order->files & (1U << file)) {
            files[file] = fds[taken];
            fds[taken++] = -1;
        }
    }
    renew_outputs(keeper, files);

    size_t size;
    char *command = memory_file_load(files[FILE_COMMAND], &size);
    close_fds(&files[FILE_COMMAND], 1);
    work_start(&keeper->work, order, command, size, files[FILE_INPUT]);

    /* The daemon need not be woken to hear that its order is being carried out. */
    keeper->told = report_of_start(order);
}

static void read_order(struct keeper *keeper)
{
    char data[sizeof(struct order)];
    int fds[PACKET_MAX_FDS];
    ssize_t size = packet_receive(keeper->connection, data, sizeof data, fds);
    if (size == -EAGAIN)
        return;

    struct order order;
    if (size <= 0 || order_decode(data, size, &order))
        close_fds(&keeper->connection, 1);
    else if (order.kind == ORDER_STOP)
        work_stop(&keeper->work);
    else if (!keeper->work.backend)
        start(keeper, &order, fds);
    close_fds(fds, PACKET_MAX_FDS);
}

static void accept_daemon(struct keeper *keeper)
{
    keeper->connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC);
    keeper->told = (struct keeper_report){ 0 };
}

/* Returns whether there is news that could not be sent yet. */
static bool tell_daemon(struct keeper *keeper)
{
    const struct keeper_report *report = &keeper->work.report;

    if (keeper->connection < 0 || memcmp(report, &keeper->told, sizeof *report) == 0)
        return false;

    /* A daemon that has gone may have left orders, and is noticed when they have been read. */
    if (packet_send(keeper->connection, report, sizeof *report, NULL, 0) == -EAGAIN)
        return true;
    keeper->told = *report;
    return false;
}

/* Returns whether it is safe to exit. A daemon that is done with us has removed the record. */
static bool save_outcome(struct keeper *keeper)
{
    const struct work *work = &keeper->work;
    struct stat record;

    if (work->report.phase != PHASE_ENDED)
        return true;
    if (fstat(work->record_fd, &record) == 0 && record.st_nlink == 0)
        return true;

    for (int index = 0; index < OUTPUT_COUNT; index++) {
        if (keeper->outputs[index].size > 0)
            fsync(keeper->outputs[index].fd);
    }
    return record_write(work->record_fd, &work->report) == 0 && fsync(work->record_fd) == 0;
}

static bool may_exit(struct keeper *keeper)
{
    if (keeper->work.backend)
        return false;
    if (keeper->work.terminating)
        return save_outcome(keeper);
    return keeper->connection < 0 && save_outcome(keeper);
}

int keeper_main(const int fds[KEEPER_FD_COUNT])
{
    struct keeper keeper = {
        .work = { .write = write_output, .record_fd = fds[KEEPER_RECORD] },
        .connection = fds[KEEPER_CONNECTION],
        .listener = fds[KEEPER_LISTENER],
        .outputs = { { .fd = -1 }, { .fd = -1 } },
    };

    if (work_init(&keeper.work))
        return EXIT_FAILURE;
    keeper.told = keeper.work.report;

    while (!may_exit(&keeper)) {
        bool is_behind = tell_daemon(&keeper);
        struct pollfd watches[OWNER_FD_COUNT] = {
            { .fd = keeper.connection, .events = is_behind ? POLLIN | POLLOUT : POLLIN },
            { .fd = keeper.connection < 0 ? keeper.listener : -1, .events = POLLIN },
        };

        work_wait(&keeper.work, watches);
        if (watches[0].revents)
            read_order(&keeper);
        else if (watches[1].revents)
            accept_daemon(&keeper);
    }
    return EXIT_SUCCESS;
}
