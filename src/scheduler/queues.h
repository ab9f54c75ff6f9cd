/* A serial queue is a message queue with one message, the turn, which goes from job to job. */
#pragma once

#include "lib/core/mqueue.h"
#include "scheduler/model.h"
#include "scheduler/names.h"

struct queue {
    struct name name;
    size_t refs; /* one for each stored job, and one while it is paused */
    bool paused;
    struct mqueue turns;
    struct job *head;    /* the unfinished job that has the turn, or NULL */
    struct list running; /* of struct run. Several only on a loan, and they may outlast the head */

    struct level *levels; /* the priorities of its waiting jobs, lowest first */
    size_t level_count;
    size_t level_capacity;
};

struct seat {
    struct waiter waiter; /* its order is the job's ticket */
    struct queue *queue;
    struct job *job;
};

static inline struct queue *queue_of(const struct job *job)
{
    return job->seat ? job->seat->queue : NULL;
}

struct seat *seat_new(struct scheduler *scheduler, struct job *job, uid_t owner, const char *queue);
void seat_free(struct scheduler *scheduler, struct seat *seat);

/* A job is in its queue, in order of ticket, for as long as it is unfinished. */
void queue_join(struct scheduler *scheduler, struct seat *seat);
void queue_leave(struct scheduler *scheduler, struct seat *seat);

/* Counts a waiting job in, with a change of 1, or out. */
void queue_count(struct queue *queue, int priority, int change);

/* The highest priority that waits in it. Some job must. */
int queue_priority(const struct queue *queue);

void queue_pause(struct scheduler *scheduler, uid_t owner, const char *name, bool paused);

/* Forgets the pauses. No job may be left. */
void queues_free(struct scheduler *scheduler);
