/* Queues come and go with their jobs, hand on the turn, and know their highest priority. */
#include "scheduler/queues.h"

#include "base/memory.h"
#include "scheduler/spots.h"

#include <stdlib.h>
#include <string.h>

struct level {
    int priority;
    uint32_t count;
};

static struct queue *queue_ref(struct scheduler *scheduler, uid_t owner, const char *text)
{
    struct name *name = names_find(&scheduler->queues, owner, text);
    struct queue *queue = name ? CONTAINER_OF(name, struct queue, name) : NULL;

    if (!queue) {
        queue = xcalloc(1, sizeof *queue);
        list_init(&queue->running);
        names_add(&scheduler->queues, &queue->name, owner, text);
    }
    queue->refs++;
    return queue;
}

static void queue_unref(struct scheduler *scheduler, struct queue *queue)
{
    if (--queue->refs > 0)
        return;
    names_drop(&scheduler->queues, &queue->name);
    free(queue->levels);
    free(queue);
}

struct seat *seat_new(struct scheduler *scheduler, struct job *job, uid_t owner, const char *queue)
{
    struct seat *seat = xmalloc(sizeof *seat);

    *seat = (struct seat){ .queue = queue_ref(scheduler, owner, queue), .job = job };
    return seat;
}

void seat_free(struct scheduler *scheduler, struct seat *seat)
{
    queue_unref(scheduler, seat->queue);
    free(seat);
}

/* The turn exists only while some job has it, so nobody finds it waiting. */
static void await_turn(struct seat *seat)
{
    void *turn;

    mqueue_receive(&seat->queue->turns, &seat->waiter, &turn);
}

static void pass_turn(struct queue *queue)
{
    struct waiter *receiver = NULL;

    if (waiter_first(&queue->turns.line))
        mqueue_post(&queue->turns, queue, &receiver);
    queue->head = receiver ? CONTAINER_OF(receiver, struct seat, waiter)->job : NULL;
}

void queue_join(struct scheduler *scheduler, struct seat *seat)
{
    struct queue *queue = seat->queue;
    struct job *head = queue->head;

    await_turn(seat);
    if (!head) {
        scheduler->busy_queue_count++;
        pass_turn(queue);
    } else if (seat->waiter.order < head->seat->waiter.order) {
        /* Jobs are restored in order of id, and a retried one had gone to the back. */
        await_turn(head->seat);
        pass_turn(queue);
        spot_settle(scheduler, head);
    }
}

void queue_leave(struct scheduler *scheduler, struct seat *seat)
{
    struct queue *queue = seat->queue;

    if (queue->head == seat->job)
        pass_turn(queue);
    else
        waiter_leave(&queue->turns.line, &seat->waiter);
    if (!queue->head)
        scheduler->busy_queue_count--;
}

void queue_count(struct queue *queue, int priority, int change)
{
    size_t at = 0;

    while (at < queue->level_count && queue->levels[at].priority < priority)
        at++;
    if (at == queue->level_count || queue->levels[at].priority != priority) {
        queue->levels = array_reserve(queue->levels, &queue->level_capacity, queue->level_count + 1,
                                      sizeof *queue->levels);
        memmove(&queue->levels[at + 1], &queue->levels[at],
                (queue->level_count - at) * sizeof *queue->levels);
        queue->levels[at] = (struct level){ .priority = priority };
        queue->level_count++;
    }
    queue->levels[at].count += change;
    if (queue->levels[at].count == 0) {
        queue->level_count--;
        memmove(&queue->levels[at], &queue->levels[at + 1],
                (queue->level_count - at) * sizeof *queue->levels);
    }
}

int queue_priority(const struct queue *queue)
{
    return queue->levels[queue->level_count - 1].priority;
}

void queue_pause(struct scheduler *scheduler, uid_t owner, const char *name, bool paused)
{
    struct queue *queue = queue_ref(scheduler, owner, name);

    /* A pause holds a reference of its own. */
    queue->refs += paused - queue->paused;
    queue->paused = paused;
    if (queue->head)
        spot_settle(scheduler, queue->head);

    /* Any of the others may be waiting to borrow the turn. */
    tree_for_each(node, &queue->turns.line)
        spot_settle(scheduler, CONTAINER_OF(node, struct seat, waiter.node)->job);
    queue_unref(scheduler, queue);
}

void queues_free(struct scheduler *scheduler)
{
    for (struct name *next = names_walk(&scheduler->queues, NULL); next;) {
        struct queue *queue = CONTAINER_OF(next, struct queue, name);

        next = names_walk(&scheduler->queues, next);
        queue_unref(scheduler, queue);
    }
    table_clear(&scheduler->queues);
}
