/* Reads pieces of an attempt's logs for a call, off the main thread. */
#pragma once

#include "rpc/call.h"

struct log_piece {
    enum stream stream;
    int64_t offset; /* from the end, if it is negative */
    size_t max_bytes;

    /* What was found. */
    json_t *data; /* as bytes_to_json gives it */
    int64_t next;
    int64_t size;
};

/* The pieces are borrowed. */
typedef void log_read_done(struct call *call, const struct log_piece *pieces);

/* Reads up to STREAM_COUNT pieces. If a file cannot be read, the call is refused. */
void log_read(struct call *call, job_id id, uint32_t attempt, const struct log_piece *pieces,
              size_t count, log_read_done *done);
