/* Counts and samples, whose cost does not grow with the number of jobs. */
#include "scheduler/executors.h"
#include "scheduler/lanes.h"
#include "scheduler/named_pool.h"
#include "scheduler/retention.h"

#include <string.h>

void scheduler_status(const struct scheduler *scheduler, struct scheduler_status *status)
{
    memcpy(status->jobs, scheduler->counts, sizeof status->jobs);
    status->executor_count = scheduler->executor_count;
    status->queue_count = scheduler->busy_queue_count;
    status->paused = scheduler->paused;
}

void scheduler_executor_status(const struct scheduler *scheduler, size_t index,
                               struct executor_status *status)
{
    const struct executor *executor = &scheduler->executors[index];

    *status = (struct executor_status){
        .settings = &executor->settings,
        .waiting = executor->waiting,
        .running = executor->running,
        .paused = executor->paused,
    };
}

bool scheduler_pool_status(const struct scheduler *scheduler, const char *name,
                           struct pool_status *status)
{
    const struct named_pool *pool = named_pool_find(scheduler, name);

    if (!pool)
        return false;
    *status = (struct pool_status){
        .used = pool->core.used,
        .waiting = pool->waiting,
        .paused = pool->paused,
    };
    return true;
}

/* Sets of jobs are merged into it a section at a time. Each section is in order by itself. */
struct sample {
    const struct job **jobs;
    size_t count;
    size_t room;
    size_t section; /* where the current one begins */
    bool reversed;
};

static bool goes_before(const struct sample *sample, const struct job *a, const struct job *b)
{
    return waiter_before(&a->waiter.node, &b->waiter.node) != sample->reversed;
}

/* Returns false if there is no room for it, nor therefore for any that go after it. */
static bool offer(struct sample *sample, const struct job *job)
{
    size_t at = sample->count;

    while (at > sample->section && goes_before(sample, job, sample->jobs[at - 1]))
        at--;
    if (at == sample->room)
        return false;
    if (sample->count < sample->room)
        sample->count++;
    memmove(&sample->jobs[at + 1], &sample->jobs[at], (sample->count - 1 - at) * sizeof job);
    sample->jobs[at] = job;
    return true;
}

/* Returns whether it took any. */
static bool merge(struct sample *sample, const struct tree *jobs)
{
    const struct tree_node *first = sample->reversed ? jobs->last : jobs->first;
    const struct tree_node *node = first;

    while (node && offer(sample, job_at(node)))
        node = sample->reversed ? tree_previous(node) : tree_next(node);
    return node != first;
}

static void sample_waiting(struct sample *sample, const struct scheduler *scheduler)
{
    const struct tree *const lanes[] = { &scheduler->contending, &scheduler->barred };
    const struct tree *const others[] = { &scheduler->blocked, &scheduler->delayed,
                                          &scheduler->booked };

    for (size_t i = 0; i < ARRAY_LEN(lanes); i++) {
        sample->section = sample->count;
        tree_for_each(node, lanes[i]) {
            if (!lane_at(node)->lender && !merge(sample, &lane_at(node)->jobs))
                break;
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        sample->section = sample->count;
        merge(sample, others[i]);
    }
}

size_t scheduler_sample(const struct scheduler *scheduler, enum job_state state, uid_t owner,
                        const struct job **jobs, size_t room)
{
    const struct account *account = accounts_find(scheduler, owner);
    struct sample sample = { .jobs = jobs, .room = room, .reversed = state == JOB_FAILED };

    if (state == JOB_WAITING) {
        sample_waiting(&sample, scheduler);
    } else if (state == JOB_RUNNING) {
        merge(&sample, &scheduler->running);
    } else if (state == JOB_FAILED && account) {
        merge(&sample, &account->expendable.failed);
        merge(&sample, &account->pinned.failed);
    }
    return sample.count;
}
