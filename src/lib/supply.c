/* Bids on a pool or a queue. Each is settled once, under the lock, and told so outside it. */
#include "lib/supply.h"

#include "lib/core/memory.h"
#include "lib/coroutine_worker.h"
#include "lib/thread_state.h"

void supply_init(struct supply *supply, const struct supply_kind *kind, struct stock *stock,
                 struct tree *line)
{
    supply->kind = kind;
    supply->stock = stock;
    supply->line = line;
    store_relaxed(&supply->references, 1);
    list_init(&supply->settled);
}

void supply_unref(struct supply *supply)
{
    if (atomic_fetch_sub_explicit(&supply->references, 1, memory_order_acq_rel) != 1)
        return;
    stock_clear(supply->stock);
    memory_free(supply->stock->allocator, supply);
}

/* Entered and left with the lock held. */
static void discard_item(struct supply *supply, void *item)
{
    if (!supply->discard)
        return;
    spin_unlock(&supply->lock);
    supply->discard(supply->arg, item);
    spin_lock(&supply->lock);
}

void supply_unlock(struct supply *supply)
{
    struct list settled;

    for (void *item; supply->kind->shed(supply, &item);)
        discard_item(supply, item);
    if (supply->kind->serve)
        supply->kind->serve(supply);

    list_init(&settled);
    list_splice(&settled, &supply->settled);
    spin_unlock(&supply->lock);

    for (struct list *link; (link = list_shift(&settled));) {
        struct bid *bid = CONTAINER_OF(link, struct bid, link);

        future_complete(&bid->future, bid->status, NULL);
        tp_future_unref(&bid->future);
    }
}

void bid_settle(struct bid *bid, int status)
{
    bid->stage = BID_SETTLED;
    bid->status = status;
    tp_future_ref(&bid->future);
    list_append(&bid->supply->settled, &bid->link);
}

/* With the lock held. */
static void refuse(struct bid *bid, int error)
{
    if (bid->stage == BID_IN_LINE)
        waiter_leave(bid->supply->line, &bid->waiter.waiter);
    if (bid->stage != BID_SETTLED)
        bid_settle(bid, error);
}

void supply_close(struct supply *supply)
{
    spin_lock(&supply->lock);
    supply->closed = true;
    for (struct waiter *first; (first = waiter_first(supply->line));)
        refuse(bid_of(first), -ESHUTDOWN);
    supply_unlock(supply);
}

void bid_start(struct bid *bid, int priority)
{
    struct supply *supply = bid->supply;

    spin_lock(&supply->lock);
    if (supply->closed) {
        refuse(bid, -ESHUTDOWN);
    } else if (bid->stage == BID_NEW) {
        bid->stage = BID_IN_LINE;
        bid->waiter.waiter.rank = -(int64_t)priority;
        supply->kind->seek(supply, bid);
    }
    supply_unlock(supply);
}

int bid_withdraw(struct bid *bid, int error)
{
    spin_lock(&bid->supply->lock);
    refuse(bid, error);
    int status = bid->status;
    supply_unlock(bid->supply);
    return status;
}

void bid_give_back(struct bid *bid)
{
    struct supply *supply = bid->supply;

    spin_lock(&supply->lock);
    if (!supply->kind->take_back(supply, bid))
        discard_item(supply, *bid->items);
    supply_unlock(supply);
}

static void cancel(tp_future *future)
{
    bid_withdraw((struct bid *)future, -ECANCELED);
}

static void destroy(tp_future *future)
{
    supply_unref(((struct bid *)future)->supply);
}

struct bid *bid_new(struct supply *supply, size_t units, void **items)
{
    static const struct future_kind kind = { .cancel = cancel, .destroy = destroy };

    struct bid *bid = future_new(&kind, supply->stock->allocator, sizeof *bid);
    if (!bid)
        return NULL;

    atomic_fetch_add_explicit(&supply->references, 1, memory_order_relaxed);
    bid->supply = supply;
    bid->items = items;
    bid->waiter.units = units;
    return bid;
}

/* A grant that comes just as the time is up stands. One to a cancelled coroutine goes back. */
static int wait_for_grant(struct bid *bid, int64_t deadline)
{
    int err = future_wait(&bid->future, deadline, true);
    int status = err ? bid_withdraw(bid, err) : bid->status;

    if (status || err != -ECANCELED)
        return status;
    bid_give_back(bid);
    return err;
}

int supply_wait(struct supply *supply, size_t units, void **items, int64_t timeout_ns)
{
    struct worker *worker = this_thread.worker;
    int64_t deadline = sync_deadline(timeout_ns);
    int err = worker ? tp_coroutine_checkpoint() : 0;
    if (err)
        return err;

    struct bid *bid = bid_new(supply, units, items);
    if (!bid)
        return -ENOMEM;

    bid_start(bid, worker ? worker->task->priority : 0);
    err = wait_for_grant(bid, deadline);
    tp_future_unref(&bid->future);
    return worker_return(err);
}
