/* A job as the daemon reports it, put into words. The caller frees each char * result. */
#pragma once

#include "cli/terminal/grid.h"
#include "job/job.h"
#include "job/units.h"

/* A time on the wall clock, or 0; and a duration given in seconds. */
int64_t time_at(const json_t *object, const char *key);
int64_t duration_at(const json_t *object, const char *key);

/* A call's "timeout" that runs out at a time on the monotonic clock. */
json_t *seconds_until(int64_t deadline_us);

enum job_state state_of(const json_t *job);
enum style state_style(enum job_state state);

/* Its name, or else what it does. */
const char *label_of(const json_t *job);

/* "job 4 (train)". */
char *title_of(const json_t *job);

/* Why it waits, where it runs and with what, or how it ended. */
char *detail_of(const json_t *job);

/* "job 4 (train) failed: exited with 3". */
char *sentence_of(const json_t *job);
void say_sentence_of(const json_t *job);

/* Whether it has been handed to a cluster that has not yet given it a node. */
bool is_pending_on_cluster(const json_t *job);

/* "lab: Slurm job 7, node n1", or "" for a job of this machine. */
char *cluster_of(const json_t *job);

/* An array as "a,b", and an object as "gpu 0,1; cpu 2". */
char *join_values(const json_t *value);

/* A table of jobs. With hints, a failed job's row says where to look next. */
struct grid job_grid(const json_t *jobs, bool hints);
