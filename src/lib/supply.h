/* What a resource pool and a message queue share: a lock around the core, closing, and the bids
 * that wait in the core's line. */
#pragma once

#include "lib/core/pool.h"
#include "lib/future.h"

struct bid;
struct supply;

/* Each is called with the supply's lock held. */
struct supply_kind {
    /* Settle the bid, or put it in line. */
    void (*seek)(struct supply *supply, struct bid *bid);

    /* May be NULL. Settle the bids that can be met after any change. */
    void (*serve)(struct supply *supply);

    /* Take back what a bid was granted. Returns false if its one item could not be kept. */
    bool (*take_back)(struct supply *supply, struct bid *bid);

    /* Remove one item that there is no place for any more, if there is one. */
    bool (*shed)(struct supply *supply, void **item);
};

/* The first member of a pool or a queue. */
struct supply {
    const struct supply_kind *kind;
    void (*discard)(void *arg, void *item);
    void *arg;
    atomic_uint references; /* the program's, and each bid's */

    /* Guards the rest, the core, and each bid's stage and status. It is taken last. */
    struct spinlock lock;
    bool closed;
    struct stock *stock; /* the core's; it has the allocator */
    struct tree *line;   /* the core's */
    struct list settled; /* bids for supply_unlock to complete */
};

enum bid_stage {
    BID_NEW,
    BID_IN_LINE,
    BID_SETTLED
};

/* One wait. Its future is complete with 0 once items is filled in, or with the reason why not. */
struct bid {
    tp_future future;
    struct supply *supply;
    void **items;
    struct pool_waiter waiter;
    enum bid_stage stage;
    int status;
    struct list link; /* in settled */
};

void supply_init(struct supply *supply, const struct supply_kind *kind, struct stock *stock,
                 struct tree *line) CORE_SYMBOL(supply_init);
void supply_close(struct supply *supply) CORE_SYMBOL(supply_close);
void supply_unref(struct supply *supply) CORE_SYMBOL(supply_unref);

/* End a change: discard what is surplus, serve the line, unlock, and tell the settled bids. The
 * supply may be gone afterwards. */
void supply_unlock(struct supply *supply) CORE_SYMBOL(supply_unlock);

/* Wait on this thread or coroutine. Returns as tp_resource_pool_acquire. */
int supply_wait(struct supply *supply, size_t units, void **items, int64_t timeout_ns)
    CORE_SYMBOL(supply_wait);

/* Returns NULL when out of memory. */
struct bid *bid_new(struct supply *supply, size_t units, void **items) CORE_SYMBOL(bid_new);

/* Has no effect on a bid that has been withdrawn. */
void bid_start(struct bid *bid, int priority) CORE_SYMBOL(bid_start);

/* With the lock held, for a bid that has left the line or never joined it. */
void bid_settle(struct bid *bid, int status) CORE_SYMBOL(bid_settle);

/* Settle the bid with an error, unless it is too late. Returns the status that stands. */
int bid_withdraw(struct bid *bid, int error) CORE_SYMBOL(bid_withdraw);

/* Undo a grant that nobody has used. */
void bid_give_back(struct bid *bid) CORE_SYMBOL(bid_give_back);

static inline struct bid *bid_of(struct waiter *waiter)
{
    return CONTAINER_OF(waiter, struct bid, waiter.waiter);
}
