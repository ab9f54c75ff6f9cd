/* Resource pools: the core's pool as a supply. */
#include "lib/core/memory.h"
#include "lib/options.h"
#include "lib/step.h"
#include "lib/supply.h"

#include <errno.h>
#include <taskpool/resource_pool.h>

struct tp_resource_pool {
    struct supply supply;
    struct pool core;
};

static struct pool *core_of(struct supply *supply)
{
    return &((tp_resource_pool *)supply)->core;
}

/* Even with units vacant it joins the line, so that it overtakes nobody. */
static void seek(struct supply *supply, struct bid *bid)
{
    waiter_join(supply->line, &bid->waiter.waiter);
}

static void serve(struct supply *supply)
{
    for (struct pool_waiter *first; (first = pool_serve(core_of(supply)));) {
        struct bid *bid = bid_of(&first->waiter);

        pool_take(core_of(supply), first->units, bid->items);
        bid_settle(bid, 0);
    }
}

static int give(struct pool *core, size_t units, void *const *resources)
{
    return pool_give(core, units, resources, core->valued ? units : 0);
}

static bool take_back(struct supply *supply, struct bid *bid)
{
    give(core_of(supply), bid->waiter.units, bid->items);
    return true;
}

static bool shed(struct supply *supply, void **resource)
{
    if (supply->closed)
        core_of(supply)->size = 0;
    return pool_shed(core_of(supply), resource);
}

static const struct supply_kind pool_kind = {
    .seek = seek,
    .serve = serve,
    .take_back = take_back,
    .shed = shed,
};

int tp_resource_pool_new(tp_resource_pool **out, size_t units, void *const *resources,
                         const tp_resource_pool_options *options)
{
    tp_resource_pool_options chosen;
    int err = options_import(&chosen, sizeof chosen, options);
    if (err)
        return err;

    tp_resource_pool *pool = memory_new(chosen.allocator, sizeof *pool);
    if (!pool)
        return -ENOMEM;
    supply_init(&pool->supply, &pool_kind, &pool->core.idle, &pool->core.line);
    pool->supply.discard = chosen.discard;
    pool->supply.arg = chosen.arg;
    pool->core.valued = resources != NULL;
    pool->core.idle = (struct stock){
        .policy = { .lifo = !chosen.fifo, .prefer = chosen.prefer, .arg = chosen.arg },
        .allocator = chosen.allocator,
    };

    err = pool_grow(&pool->core, resources, units);
    if (err) {
        supply_unref(&pool->supply);
        return err;
    }
    *out = pool;
    return 0;
}

void tp_resource_pool_close(tp_resource_pool *pool)
{
    supply_close(&pool->supply);
}

void tp_resource_pool_free(tp_resource_pool *pool)
{
    if (!pool)
        return;
    supply_close(&pool->supply);
    supply_unref(&pool->supply);
}

static bool lacks_array(const tp_resource_pool *pool, void *const *resources)
{
    return pool->core.valued && !resources;
}

int tp_resource_pool_wrap(tp_resource_pool *pool, size_t units, void **resources,
                          int64_t timeout_ns, tp_step *step)
{
    if (!units || lacks_array(pool, resources))
        return -EINVAL;
    return step_wrap(step, &pool->supply, units, resources, timeout_ns);
}

int tp_resource_pool_acquire(tp_resource_pool *pool, size_t units, void **resources,
                             int64_t timeout_ns)
{
    if (!units || lacks_array(pool, resources))
        return -EINVAL;
    return supply_wait(&pool->supply, units, resources, timeout_ns);
}

int tp_resource_pool_release(tp_resource_pool *pool, size_t units, void *const *resources)
{
    if (lacks_array(pool, resources))
        return -EINVAL;

    spin_lock(&pool->supply.lock);
    int err = give(&pool->core, units, resources);
    supply_unlock(&pool->supply);
    return err;
}

int tp_resource_pool_grow(tp_resource_pool *pool, size_t units, void *const *resources)
{
    if (lacks_array(pool, resources))
        return -EINVAL;

    spin_lock(&pool->supply.lock);
    int err = pool->supply.closed ? -ESHUTDOWN : pool_grow(&pool->core, resources, units);
    supply_unlock(&pool->supply);
    return err;
}

int tp_resource_pool_shrink(tp_resource_pool *pool, size_t units)
{
    spin_lock(&pool->supply.lock);
    bool has_enough = units <= pool->core.size;
    if (has_enough)
        pool->core.size -= units;
    supply_unlock(&pool->supply);
    return has_enough ? 0 : -EINVAL;
}

size_t tp_resource_pool_vacant(tp_resource_pool *pool)
{
    spin_lock(&pool->supply.lock);
    size_t vacant = pool_vacant(&pool->core);
    spin_unlock(&pool->supply.lock);
    return vacant;
}
