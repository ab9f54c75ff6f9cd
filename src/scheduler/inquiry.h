/* The question why one job waits, and the phrases that its answer is made of. */
#pragma once

#include "scheduler/model.h"

struct inquiry {
    const struct scheduler *scheduler;
    const struct job *job;
    const struct lane *lane;  /* that it would start from, or NULL */
    const struct lane *front; /* that was judged for it: its own, or the first on its road */
    struct moment now;
    struct reason *reason;
};

/* Each appends to the reason's text. */
PRINTF_LIKE(2, 3) void say(const struct inquiry *inquiry, const char *format, ...);
void say_duration(const struct inquiry *inquiry, int64_t duration_us);

/* Adds a job to those in the way. Returns whether there is room for more. */
bool blame(const struct inquiry *inquiry, job_id id);

/* Names the jobs blamed so far, and how they stand. */
void say_blamed(const struct inquiry *inquiry);

/* Names a job, and blames it. */
void say_whom(const struct inquiry *inquiry, const struct job *job);

/* Begins a reason that is about one of the job's needs, and returns that pool. */
const struct named_pool *say_need(const struct inquiry *inquiry, size_t position);
