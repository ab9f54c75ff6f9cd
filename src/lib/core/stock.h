/* Pointers that wait to be handed out: a pool's idle resources, or a queue's messages.
 * A zeroed stock is empty, and first in, first out. */
#pragma once

#include "lib/core/symbol.h"

#include <stdbool.h>
#include <stddef.h>
#include <taskpool/base.h>

struct stock_policy {
    bool lifo;

    /* If not NULL: whether a is handed out before b. lifo then decides only between equals, and
     * putting an item takes time in proportion to the number that it passes. */
    bool (*prefer)(void *arg, void *a, void *b);
    void *arg;
};

struct stock {
    struct stock_policy policy;
    const tp_allocator *allocator;
    size_t count;
    void **ring;
    size_t capacity; /* 0 or a power of two */
    size_t front;
};

/* Frees the stock's own memory and leaves it empty, with its policy and allocator. */
void stock_clear(struct stock *stock) CORE_SYMBOL(stock_clear);

/* Makes room for count items in all. Returns 0 or -ENOMEM. */
int stock_reserve(struct stock *stock, size_t count) CORE_SYMBOL(stock_reserve);

/* Adds items, for which room was reserved. Equal ones come out in the order of the array. */
void stock_put(struct stock *stock, void *const *items, size_t count) CORE_SYMBOL(stock_put);

/* Remove the item that is next to be handed out, or the last. The stock must not be empty. */
void *stock_take(struct stock *stock) CORE_SYMBOL(stock_take);
void *stock_take_last(struct stock *stock) CORE_SYMBOL(stock_take_last);
