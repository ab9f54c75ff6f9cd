/* The chore of reading logs. */
#include "rpc/log_read.h"

#include "base/memory.h"
#include "base/text.h"
#include "job/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct log_chore {
    struct chore chore;
    struct logs *logs;
    job_id id;
    uint32_t attempt;
    struct log_piece pieces[STREAM_COUNT];
    size_t count;
    int err;
    log_read_done *done;
};

static int read_from(int fd, struct log_piece *piece)
{
    struct stat file;

    if (fstat(fd, &file) < 0)
        return -errno;

    int64_t offset = piece->offset < 0 ? MAX(file.st_size + piece->offset, 0) : piece->offset;
    size_t wanted = MIN(piece->max_bytes, (size_t)MAX(file.st_size - offset, 0));
    char *data = xmalloc(wanted + 1);
    ssize_t size = wanted ? pread(fd, data, wanted, offset) : 0;
    int err = size < 0 ? -errno : 0;

    /* Stopping between two characters lets text stay text. */
    if (size > 0 && offset + size < file.st_size)
        size -= (ssize_t)text_partial_tail(data, size);
    if (!err) {
        piece->data = bytes_to_json(data, size);
        piece->next = offset + size;
        piece->size = file.st_size;
    }
    free(data);
    return err;
}

static int read_piece(struct log_chore *reading, struct log_piece *piece)
{
    int fd =
        logs_read(reading->logs, (struct log_name){ reading->id, reading->attempt, piece->stream });

    if (fd == -ENOENT) {
        piece->data = json_string("");
        piece->next = MAX(piece->offset, 0);
        return 0;
    }
    if (fd < 0)
        return fd;

    int err = read_from(fd, piece);

    close(fd);
    return err;
}

static void read_pieces(struct chore *chore)
{
    struct log_chore *reading = (struct log_chore *)chore;

    for (size_t i = 0; i < reading->count && !reading->err; i++)
        reading->err = read_piece(reading, &reading->pieces[i]);
}

static void deliver(struct log_chore *reading, struct call *call)
{
    struct problem problem;

    call->chore = NULL;
    if (!reading->err) {
        reading->done(call, reading->pieces);
        return;
    }
    problem_set(&problem, PROBLEM_STORAGE, "cannot read the log of job %" PRIu64 ": %s",
                reading->id, strerror(-reading->err));
    call_refuse(call, &problem, NULL);
}

static void finish(struct chore *chore)
{
    struct log_chore *reading = (struct log_chore *)chore;

    if (chore->owner)
        deliver(reading, chore->owner);
    for (size_t i = 0; i < reading->count; i++)
        json_decref(reading->pieces[i].data);
    free(reading);
}

void log_read(struct call *call, job_id id, uint32_t attempt, const struct log_piece *pieces,
              size_t count, log_read_done *done)
{
    struct log_chore *reading = xmalloc(sizeof *reading);

    *reading = (struct log_chore){
        .chore = { .work = read_pieces, .finish = finish, .owner = call },
        .logs = call->engine->parts.logs,
        .id = id,
        .attempt = attempt,
        .count = count,
        .done = done,
    };
    memcpy(reading->pieces, pieces, count * sizeof *pieces);
    chore_abandon(call->chore);
    call->chore = &reading->chore;
    chore_start(call->engine, call->chore);
}
