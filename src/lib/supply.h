/* What a resource pool and a message queue share: a lock around the core, closing, and the claims
 * that wait in the core's line. */
#pragma once

#include "lib/core/pool.h"
#include "lib/future.h"

struct claim;
struct supply;

/* Each is called with the supply's lock held. */
struct supply_kind {
    /* Settle the claim, or put it in line. */
    void (*seek)(struct supply *supply, struct claim *claim);

    /* May be NULL. Settle the claims that can be met after any change. */
    void (*serve)(struct supply *supply);

    /* Take back what a claim was granted. Returns false if its one item could not be kept. */
    bool (*take_back)(struct supply *supply, struct claim *claim);

    /* Remove one item that there is no place for any more, if there is one. */
    bool (*shed)(struct supply *supply, void **item);
};

/* The first member of a pool or a queue. */
struct supply {
    const struct supply_kind *kind;
    void (*discard)(void *arg, void *item);
    void *arg;
    atomic_uint references; /* the program's, and each claim's */

    /* Guards the rest, the core, and each claim's stage and status. It is taken last. */
    struct spinlock lock;
    bool closed;
    struct stock *stock; /* the core's; it has the allocator */
    struct tree *line;   /* the core's */
    struct list settled; /* claims for supply_unlock to complete */
};

enum claim_stage {
    CLAIM_NEW,
    CLAIM_IN_LINE,
    CLAIM_SETTLED
};

/* One wait. Its future is complete with 0 once items is filled in, or with the reason why not. */
struct claim {
    tp_future future;
    struct supply *supply;
    void **items;
    struct pool_waiter waiter;
    enum claim_stage stage;
    int status;
    struct list link; /* in settled */
};

void supply_init(struct supply *supply, const struct supply_kind *kind, struct stock *stock,
                 struct tree *line) CORE_SYMBOL(supply_init);
void supply_close(struct supply *supply) CORE_SYMBOL(supply_close);
void supply_unref(struct supply *supply) CORE_SYMBOL(supply_unref);

/* End a change: discard what is surplus, serve the line, unlock, and tell the settled claims. The
 * supply may be gone afterwards. */
void supply_unlock(struct supply *supply) CORE_SYMBOL(supply_unlock);

/* Wait on this thread or coroutine. Returns as tp_resource_pool_acquire. */
int supply_wait(struct supply *supply, size_t units, void **items, int64_t timeout_ns)
    CORE_SYMBOL(supply_wait);

/* Returns NULL when out of memory. */
struct claim *claim_new(struct supply *supply, size_t units, void **items) CORE_SYMBOL(claim_new);

/* Has no effect on a claim that has been withdrawn. */
void claim_start(struct claim *claim, int priority) CORE_SYMBOL(claim_start);

/* With the lock held, for a claim that has left the line or never joined it. */
void claim_settle(struct claim *claim, int status) CORE_SYMBOL(claim_settle);

/* Settle the claim with an error, unless it is too late. Returns the status that stands. */
int claim_withdraw(struct claim *claim, int error) CORE_SYMBOL(claim_withdraw);

/* Undo a grant that nobody has used. */
void claim_give_back(struct claim *claim) CORE_SYMBOL(claim_give_back);

static inline struct claim *claim_of(struct waiter *waiter)
{
    return CONTAINER_OF(waiter, struct claim, waiter.waiter);
}
