/* Where one stream of a job's output goes.
 *
 * A file or a pipe gets the exact bytes. A terminal gets text and colours, with any other control
 * code spelled out. */
#pragma once

#include "job/job.h"

#include <stdio.h>

struct output {
    FILE *file; /* NULL if the stream is not wanted */
    enum stream stream;
    json_int_t offset; /* of the next byte to read */
    bool json;         /* print each result of "log" as it is */
    bool terminal;
    bool coloured;
    char held[48]; /* the start of what may be a control code */
    size_t held_size;
};

struct output output_to(FILE *file, enum stream stream);

/* The parameters of the call to "log" that reads on. */
json_t *output_params(const struct output *output, json_int_t id, json_int_t attempt);

/* Writes the result of that call, and moves past it. */
void output_write(struct output *output, json_int_t id, json_t *result);

/* Ends an attempt's output, and makes ready for the next. */
void output_end(struct output *output);
