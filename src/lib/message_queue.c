/* Message queues: the core's queue as a supply. */
#include "lib/core/memory.h"
#include "lib/core/mqueue.h"
#include "lib/options.h"
#include "lib/step.h"
#include "lib/supply.h"

#include <errno.h>
#include <taskpool/message_queue.h>

struct tp_message_queue {
    struct supply supply;
    struct mqueue core;
};

static struct mqueue *core_of(struct supply *supply)
{
    return &((tp_message_queue *)supply)->core;
}

static void seek(struct supply *supply, struct bid *bid)
{
    if (mqueue_receive(core_of(supply), &bid->waiter.waiter, bid->items))
        bid_settle(bid, 0);
}

static int post(struct supply *supply, void *message)
{
    struct waiter *receiver;
    int err = supply->closed ? -ESHUTDOWN : mqueue_post(core_of(supply), message, &receiver);

    if (!err && receiver) {
        *bid_of(receiver)->items = message;
        bid_settle(bid_of(receiver), 0);
    }
    return err;
}

/* The message was first when it was taken, so it goes back to the front. */
static bool take_back(struct supply *supply, struct bid *bid)
{
    struct stock_policy *policy = &supply->stock->policy;
    bool lifo = policy->lifo;

    policy->lifo = true;
    int err = post(supply, *bid->items);
    policy->lifo = lifo;
    return !err;
}

static bool shed(struct supply *supply, void **message)
{
    if (!supply->closed || !supply->stock->count)
        return false;
    *message = stock_take(supply->stock);
    return true;
}

static const struct supply_kind queue_kind = { .seek = seek, .take_back = take_back, .shed = shed };

int tp_message_queue_new(tp_message_queue **out, const tp_message_queue_options *options)
{
    tp_message_queue_options chosen;
    int err = options_import(&chosen, sizeof chosen, options);
    if (err)
        return err;

    tp_message_queue *queue = memory_new(chosen.allocator, sizeof *queue);
    if (!queue)
        return -ENOMEM;
    supply_init(&queue->supply, &queue_kind, &queue->core.messages, &queue->core.line);
    queue->supply.discard = chosen.discard;
    queue->supply.arg = chosen.arg;
    queue->core.messages = (struct stock){
        .policy = { .lifo = chosen.lifo, .prefer = chosen.prefer, .arg = chosen.arg },
        .allocator = chosen.allocator,
    };
    *out = queue;
    return 0;
}

void tp_message_queue_close(tp_message_queue *queue)
{
    supply_close(&queue->supply);
}

void tp_message_queue_free(tp_message_queue *queue)
{
    if (!queue)
        return;
    supply_close(&queue->supply);
    supply_unref(&queue->supply);
}

int tp_message_queue_post(tp_message_queue *queue, void *message)
{
    spin_lock(&queue->supply.lock);
    int err = post(&queue->supply, message);
    supply_unlock(&queue->supply);
    return err;
}

int tp_message_queue_wrap(tp_message_queue *queue, void **message, int64_t timeout_ns,
                          tp_step *step)
{
    return message ? step_wrap(step, &queue->supply, 1, message, timeout_ns) : -EINVAL;
}

int tp_message_queue_receive(tp_message_queue *queue, void **message, int64_t timeout_ns)
{
    return message ? supply_wait(&queue->supply, 1, message, timeout_ns) : -EINVAL;
}

size_t tp_message_queue_length(tp_message_queue *queue)
{
    spin_lock(&queue->supply.lock);
    size_t length = queue->core.messages.count;
    spin_unlock(&queue->supply.lock);
    return length;
}
