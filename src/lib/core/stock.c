/* A stock is a ring, kept in the order in which its items will be handed out. */
#include "lib/core/stock.h"

#include "lib/core/memory.h"

#include <errno.h>
#include <stdint.h>

static void **slot(const struct stock *stock, size_t position)
{
    return &stock->ring[(stock->front + position) & (stock->capacity - 1)];
}

void stock_clear(struct stock *stock)
{
    memory_free(stock->allocator, stock->ring);
    *stock = (struct stock){ .policy = stock->policy, .allocator = stock->allocator };
}

int stock_reserve(struct stock *stock, size_t count)
{
    if (count <= stock->capacity)
        return 0;
    if (count > SIZE_MAX / 2 / sizeof(void *))
        return -ENOMEM;

    size_t capacity = 4;
    while (capacity < count)
        capacity *= 2;

    void **ring = memory_new_raw(stock->allocator, capacity * sizeof *ring);
    if (!ring)
        return -ENOMEM;
    for (size_t i = 0; i < stock->count; i++)
        ring[i] = *slot(stock, i);

    memory_free(stock->allocator, stock->ring);
    stock->ring = ring;
    stock->capacity = capacity;
    stock->front = 0;
    return 0;
}

static bool prefers(const struct stock *stock, void *a, void *b)
{
    return stock->policy.prefer && stock->policy.prefer(stock->policy.arg, a, b);
}

static void put_from_front(struct stock *stock, void *item)
{
    size_t at = 0;

    stock->front = (stock->front + stock->capacity - 1) & (stock->capacity - 1);
    stock->count++;
    for (; at + 1 < stock->count && prefers(stock, *slot(stock, at + 1), item); at++)
        *slot(stock, at) = *slot(stock, at + 1);
    *slot(stock, at) = item;
}

static void put_from_back(struct stock *stock, void *item)
{
    size_t at = stock->count++;

    for (; at > 0 && prefers(stock, item, *slot(stock, at - 1)); at--)
        *slot(stock, at) = *slot(stock, at - 1);
    *slot(stock, at) = item;
}

void stock_put(struct stock *stock, void *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (stock->policy.lifo)
            put_from_front(stock, items[count - 1 - i]);
        else
            put_from_back(stock, items[i]);
    }
}

void *stock_take(struct stock *stock)
{
    void *item = *slot(stock, 0);

    stock->front = (stock->front + 1) & (stock->capacity - 1);
    stock->count--;
    return item;
}

void *stock_take_last(struct stock *stock)
{
    return *slot(stock, --stock->count);
}
