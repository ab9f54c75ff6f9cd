/* log. Keepers write the files without telling the daemon, so following a running attempt polls. */
#include "rpc/log_read.h"
#include "rpc/methods.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#define PIECE_BYTES (256 << 10)
#define FIRST_PAUSE (2 * MILLISECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)

struct log {
    struct call call;
    job_id id;
    int64_t attempt;
    struct log_piece piece;
    bool follow;
    int64_t pause_us;

    /* As they were before the read, which may then have found the last bytes. */
    bool has_begun;
    bool is_over;
};

static void look(struct call *call);

static void on_piece(struct call *call, const struct log_piece *piece)
{
    struct log *log = (struct log *)call;
    bool is_empty = json_is_string(piece->data) && json_string_length(piece->data) == 0;

    if (!log->follow || !is_empty || log->is_over) {
        call_answer(call, json_pack("{s:O, s:I, s:b, s:I, s:I}", "data", piece->data, "next",
                                    (json_int_t)piece->next, "eof",
                                    log->is_over && piece->next >= piece->size, "attempt",
                                    (json_int_t)log->attempt, "size", (json_int_t)piece->size));
        return;
    }
    if (!call_park(call))
        return;
    log->piece.offset = piece->next;
    log->pause_us = MIN(MAX(2 * log->pause_us, FIRST_PAUSE), LONGEST_PAUSE);
    if (log->has_begun)
        call_set_timeout(call, log->pause_us, look);
}

static void look(struct call *call)
{
    struct log *log = (struct log *)call;
    struct problem problem;
    const struct job *job = call_find_job(call, log->id, &problem);

    if (!job) {
        call_refuse(call, &problem, NULL);
        return;
    }

    struct job_progress progress = job_get_progress(job);
    bool is_running = progress.state == JOB_RUNNING && progress.attempts == log->attempt;

    log->has_begun = log->attempt <= progress.attempts;
    log->is_over = job_state_is_ended(progress.state) || (log->has_begun && !is_running);
    if (log->is_over && !log->has_begun)
        log->attempt = 0;
    log_read(call, log->id, log->attempt, &log->piece, 1, on_piece);
}

static int read_stream(const struct member *member, json_t *value, void *field,
                       struct problem *problem)
{
    int stream = member_choice(member, value, stream_names, STREAM_COUNT, problem);

    if (stream < 0)
        return -EINVAL;
    *(enum stream *)field = stream;
    return 0;
}

static int choose_attempt(struct log *log, const struct job *job, struct problem *problem)
{
    struct job_progress progress = job_get_progress(job);
    int64_t last = MAX(progress.attempts, 1);
    int64_t next = (int64_t)progress.attempts + !job_state_is_ended(progress.state);

    if (log->attempt > MAX(last, next))
        return problem_set(problem, PROBLEM_NOT_FOUND,
                           "job %" PRIu64 " has no attempt %" PRId64 "; it has made %" PRIu32,
                           log->id, log->attempt, progress.attempts);
    if (!log->attempt)
        log->attempt = last;
    return 0;
}

static int start_log(struct call *call, struct problem *problem)
{
    static const struct member members[] = {
        { "id", read_id, offsetof(struct log, id) },
        { "stream", read_stream, offsetof(struct log, piece.stream) },
        { "attempt", read_integer, offsetof(struct log, attempt), 1, UINT32_MAX },
        { "offset", read_integer, offsetof(struct log, piece.offset), -INT64_MAX, INT64_MAX },
        { "follow", read_bool, offsetof(struct log, follow) },
    };
    struct log *log = (struct log *)call;

    if (CALL_READ_PARAMS(call, members, problem))
        return -EINVAL;

    const struct job *job = call_find_own_job(call, log->id, problem);

    if (!job || choose_attempt(log, job, problem))
        return -EINVAL;
    log->piece.max_bytes = PIECE_BYTES;
    call_pin(call, log->id);
    if (log->follow)
        call_watch(call, log->id, look);
    look(call);
    return 0;
}

const struct method log_method = {
    .name = "log",
    .size = sizeof(struct log),
    .weight = WEIGHT_OF_A_READ,
    .start = start_log,
};
