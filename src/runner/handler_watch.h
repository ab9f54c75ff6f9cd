/* Which jobs are on a thread, and since when. It has no timer: it looks only when asked. */
#pragma once

#include "job/job.h"

#include <pthread.h>

/* Any thread may use a watch. */
struct watch {
    pthread_mutex_t lock;     /* guards the rest; no other lock is taken inside it */
    struct watch_turn *turns; /* at most one for each thread */
    size_t count;
    size_t capacity;
};

void watch_init(struct watch *watch);
void watch_clear(struct watch *watch);

/* The calling thread has begun to run a job, or has stopped running whichever it ran. */
void watch_enter(struct watch *watch, job_id id);
void watch_leave(struct watch *watch);

/* A new array of the ids of the jobs that have been on their threads for longer than that. */
json_t *watch_longer_than(struct watch *watch, int64_t duration_us);
