/* Submits any number of jobs from one input, as many at a time as a request holds, and prints
 * their ids. Whatever goes wrong, it says which were submitted. */
#pragma once

#include "cli/input.h"
#include "cli/verb.h"

struct batch *batch_new(struct invocation *invocation, struct input *input, const json_t *defaults);

/* Adds the job found at the input's item_line. It may change the job. */
void batch_add(struct batch *batch, json_t *job);

/* Submits the last jobs, and frees the batch. */
void batch_finish(struct batch *batch);

/* Fails with a message about a line of the input or, if line is 0, about all of it. */
noreturn void batch_fail(struct batch *batch, long line, const char *message);
