/* Writes a reason. Other jobs are named by id alone, since they may be another user's. */
#include "scheduler/inquiry.h"

#include "job/units.h"
#include "scheduler/lanes.h"
#include "scheduler/named_pool.h"
#include "scheduler/profiles.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define MAX_NAMED 3 /* jobs in one text */

void say(const struct inquiry *inquiry, const char *format, ...)
{
    char *text = inquiry->reason->text;
    size_t length = strlen(text);
    va_list args;

    va_start(args, format);
    vsnprintf(text + length, sizeof inquiry->reason->text - length, format, args);
    va_end(args);
}

void say_duration(const struct inquiry *inquiry, int64_t duration_us)
{
    char text[UNITS_TEXT_SIZE];

    say(inquiry, "%s", duration_format(MAX(duration_us, 0), text));
}

bool blame(const struct inquiry *inquiry, job_id id)
{
    struct reason *reason = inquiry->reason;
    bool is_new = id != id_of(inquiry->job);

    for (size_t i = 0; i < reason->job_count; i++)
        is_new &= reason->jobs[i] != id;
    if (is_new && reason->job_count < REASON_MAX_JOBS)
        reason->jobs[reason->job_count++] = id;
    return reason->job_count < REASON_MAX_JOBS;
}

/* A running job may be waiting for a child of its own, which is how circular waits come about. */
static void say_job(const struct inquiry *inquiry, const struct job *job)
{
    say(inquiry, "job %" PRIu64 " (%s", id_of(job),
        job->held ? "held" : job_state_names[job->state]);
    if (job->state == JOB_RUNNING) {
        say(inquiry, " ");
        say_duration(inquiry, inquiry->now.wall_us - job->since_us);
    }
    if (job->state == JOB_RUNNING && job->ties && !list_is_empty(&job->ties->calls)) {
        const struct job *child = CONTAINER_OF(job->ties->calls.next, struct call, in_parent)->job;

        if (job->profile->account != inquiry->job->profile->account)
            say(inquiry, ", with a child waiting");
        else if (id_of(job) == inquiry->job->profile->parent)
            say(inquiry, ", this job's parent");
        else
            say(inquiry, ", with its child %" PRIu64 " waiting", id_of(child));
    }
    say(inquiry, ")");
    blame(inquiry, id_of(job));
}

void say_blamed(const struct inquiry *inquiry)
{
    const struct reason *reason = inquiry->reason;
    size_t count = MIN(reason->job_count, MAX_NAMED);

    for (size_t i = 0; i < count; i++) {
        const struct job *job = scheduler_find(inquiry->scheduler, reason->jobs[i]);

        if (i > 0)
            say(inquiry, i + 1 == reason->job_count ? " and " : ", ");
        if (job)
            say_job(inquiry, job);
        else
            say(inquiry, "job %" PRIu64 " (removed)", reason->jobs[i]);
    }
    if (reason->job_count > count)
        say(inquiry, " and more");
}

void say_whom(const struct inquiry *inquiry, const struct job *job)
{
    if (job == inquiry->job)
        say(inquiry, "this job");
    else
        say(inquiry, "job %" PRIu64, id_of(job));
    blame(inquiry, id_of(job));
}

const struct named_pool *say_need(const struct inquiry *inquiry, size_t position)
{
    const struct demand *demand = &inquiry->lane->shape->demands[position];
    const struct named_pool *pool = pool_of(demand);

    inquiry->reason->kind = REASON_POOL;
    if (named_pool_cluster(pool)) {
        say(inquiry, "needs a place on cluster %s", named_pool_cluster(pool));
        if (pool->exists)
            say(inquiry, ", whose limit is %zu", pool->core.size);
    } else {
        inquiry->reason->pool = pool->name.text;
        say(inquiry, "needs %zu of %s", demand->units, pool->name.text);
    }
    return pool;
}
