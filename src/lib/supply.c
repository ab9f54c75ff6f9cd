/* Claims on a pool or a queue. Each is settled once, under the lock, and told so outside it. */
#include "lib/supply.h"

#include "lib/core/memory.h"
#include "lib/thread_state.h"
#include "lib/worker.h"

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
        struct claim *claim = CONTAINER_OF(link, struct claim, link);

        future_complete(&claim->future, claim->status, NULL);
        tp_future_unref(&claim->future);
    }
}

void claim_settle(struct claim *claim, int status)
{
    claim->stage = CLAIM_SETTLED;
    claim->status = status;
    tp_future_ref(&claim->future);
    list_append(&claim->supply->settled, &claim->link);
}

/* With the lock held. */
static void refuse(struct claim *claim, int error)
{
    if (claim->stage == CLAIM_IN_LINE)
        waiter_leave(claim->supply->line, &claim->waiter.waiter);
    if (claim->stage != CLAIM_SETTLED)
        claim_settle(claim, error);
}

void supply_close(struct supply *supply)
{
    spin_lock(&supply->lock);
    supply->closed = true;
    for (struct waiter *first; (first = waiter_first(supply->line));)
        refuse(claim_of(first), -ESHUTDOWN);
    supply_unlock(supply);
}

void claim_start(struct claim *claim, int priority)
{
    struct supply *supply = claim->supply;

    spin_lock(&supply->lock);
    if (supply->closed) {
        refuse(claim, -ESHUTDOWN);
    } else if (claim->stage == CLAIM_NEW) {
        claim->stage = CLAIM_IN_LINE;
        claim->waiter.waiter.rank = -(int64_t)priority;
        supply->kind->seek(supply, claim);
    }
    supply_unlock(supply);
}

int claim_withdraw(struct claim *claim, int error)
{
    spin_lock(&claim->supply->lock);
    refuse(claim, error);
    int status = claim->status;
    supply_unlock(claim->supply);
    return status;
}

void claim_give_back(struct claim *claim)
{
    struct supply *supply = claim->supply;

    spin_lock(&supply->lock);
    if (!supply->kind->take_back(supply, claim))
        discard_item(supply, *claim->items);
    supply_unlock(supply);
}

static void cancel(tp_future *future)
{
    claim_withdraw((struct claim *)future, -ECANCELED);
}

static void destroy(tp_future *future)
{
    supply_unref(((struct claim *)future)->supply);
}

struct claim *claim_new(struct supply *supply, size_t units, void **items)
{
    static const struct future_kind kind = { .cancel = cancel, .destroy = destroy };

    struct claim *claim = future_new(&kind, supply->stock->allocator, sizeof *claim);
    if (!claim)
        return NULL;

    atomic_fetch_add_explicit(&supply->references, 1, memory_order_relaxed);
    claim->supply = supply;
    claim->items = items;
    claim->waiter.units = units;
    return claim;
}

/* A grant that comes just as the time is up stands. One to a cancelled coroutine goes back. */
static int wait_for_grant(struct claim *claim, int64_t deadline)
{
    int err = future_wait(&claim->future, deadline, true);
    int status = err ? claim_withdraw(claim, err) : claim->status;

    if (status || err != -ECANCELED)
        return status;
    claim_give_back(claim);
    return err;
}

int supply_wait(struct supply *supply, size_t units, void **items, int64_t timeout_ns)
{
    struct worker *worker = this_thread.worker;
    int64_t deadline = sync_deadline(timeout_ns);
    int err = worker ? tp_coroutine_checkpoint() : 0;
    if (err)
        return err;

    struct claim *claim = claim_new(supply, units, items);
    if (!claim)
        return -ENOMEM;

    claim_start(claim, worker ? worker->task->priority : 0);
    err = wait_for_grant(claim, deadline);
    tp_future_unref(&claim->future);
    return worker_return(err);
}
