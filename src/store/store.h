/* The store: changes and reads gather in order into a batch, which a thread of its own commits as
 * one transaction while the next batch gathers.
 *
 * A batch that fails is kept and tried again with all that follows it, so no change is ever
 * dropped. Every function here is for the main thread, and only opening and closing block. */
#pragma once

#include "base/problem.h"
#include "job/job.h"

#include <stdbool.h>
#include <stdint.h>
#include <taskpool/taskpool.h>

struct store;

int store_open(const char *dir, struct store **out, struct problem *problem);

/* A batch has been committed, or has failed and store_error says why. duration_us is -1 if it
 * changed nothing. The done callbacks of its reads follow. */
typedef void store_listener(void *context, int64_t duration_us);

/* Starts the store's thread. Until then, nothing is written. job_counts are those of the jobs that
 * were loaded. Returns 0 or a negative errno. */
int store_start(struct store *store, const int64_t job_counts[JOB_STATE_COUNT],
                tp_executor main_thread, store_listener *listener, void *context);

/* Waits for the batch in flight, commits what has gathered if it can, and frees the store. Reads
 * still pending are dropped. Tasks that it posted to the main thread must not run afterwards, so
 * call store_stop and run them first. */
void store_stop(struct store *store);
void store_close(struct store *store);

/* Lets what has gathered be committed, so call it only between two events. After a failure it does
 * so only for a read that will not wait, or when asked to retry. job_counts are as they stand. */
void store_flush(struct store *store, const int64_t job_counts[JOB_STATE_COUNT], bool retry);

/* A mark for all the changes made so far, and whether those have been committed since. */
uint64_t store_mark(const struct store *store);
bool store_has_committed(const struct store *store, uint64_t mark);

/* How many jobs are in each state, as of the last commit. */
const int64_t *store_job_counts(const struct store *store);

/* Why the last commit failed, or NULL if it did not. */
const char *store_error(const struct store *store);

/* The size of its files. */
int64_t store_bytes(const struct store *store);
