/* Message queues: pointers, as many as memory holds, each of which goes to one receiver.
 *
 * Receivers stand in line by priority, then in order of arrival. The library never looks into a
 * message, and NULL is one too.
 */
#ifndef TASKPOOL_MESSAGE_QUEUE_H
#define TASKPOOL_MESSAGE_QUEUE_H

#include <taskpool/flow.h>

TP_BEGIN_DECLS

typedef struct tp_message_queue tp_message_queue;

typedef struct tp_message_queue_options {
    size_t size; /* sizeof(tp_message_queue_options) */
    bool lifo;   /* deliver the latest message first, not the oldest */

    /* Whether a is delivered before b; lifo then decides only between equals. It is called under a
     * lock, so it must not call the library. */
    bool (*prefer)(void *arg, void *a, void *b);

    /* Given each message that will never be delivered, in order, by the thread that closes the
     * queue. Likewise one that a discarded conditional could not put back. */
    void (*discard)(void *arg, void *message);

    void *arg;
    const tp_allocator *allocator;
} tp_message_queue_options;

int tp_message_queue_new(tp_message_queue **out, const tp_message_queue_options *options);

/* Close the queue and give it up. NULL is ignored. */
void tp_message_queue_free(tp_message_queue *queue);

/* End every wait, now and later, with -ESHUTDOWN, and discard the undelivered messages. */
void tp_message_queue_close(tp_message_queue *queue);

/* Never waits, and runs no receiver's task.
 * Returns: 0: the message will be delivered or discarded, once. -ESHUTDOWN, -ENOMEM: neither. */
int tp_message_queue_post(tp_message_queue *queue, void *message);

/* Make a task a conditional that waits for a message, as tp_resource_pool_wrap does for a unit. If
 * the task is discarded after a message was set aside for it, that goes back to the front.
 *
 * Ownership: Keep message valid until the task is run or discarded.
 * Returns:   0, -ENOMEM, -EINVAL (message is NULL, or step is not a plain task that is still
 *            yours).
 */
int tp_message_queue_wrap(tp_message_queue *queue, void **message, int64_t timeout_ns,
                          tp_step *step);

/* Wait here for a message, as tp_resource_pool_acquire does for a unit, and with its errors. */
int tp_message_queue_receive(tp_message_queue *queue, void **message, int64_t timeout_ns);

/* How many messages wait for a receiver at this moment. */
size_t tp_message_queue_length(tp_message_queue *queue);

TP_END_DECLS

#endif
