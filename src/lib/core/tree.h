/* An ordered set whose links live inside its items. A zeroed tree is empty and ready.
 *
 * Adding an item at either end and removing any item take constant time on average; adding one
 * elsewhere takes logarithmic time. Nothing allocates or recurses. */
#pragma once

#include "lib/core/macros.h"
#include "lib/core/symbol.h"

#include <stdbool.h>

struct tree_node {
    struct tree_node *parent;
    struct tree_node *child[2];
};

struct tree {
    struct tree_node *root;
    struct tree_node *first; /* both NULL when it is empty */
    struct tree_node *last;
};

/* Whether a goes strictly before b. */
typedef bool tree_order(const struct tree_node *a, const struct tree_node *b);

#define tree_for_each(node, tree)                                                                  \
    for (struct tree_node * (node) = (tree)->first; (node); (node) = tree_next(node))

/* The node goes after those that are equal to it. */
void tree_insert(struct tree *tree, struct tree_node *node, tree_order *before)
    CORE_SYMBOL(tree_insert);

/* Compares nothing, so an item whose key has changed can be removed and inserted again. */
void tree_remove(struct tree *tree, struct tree_node *node) CORE_SYMBOL(tree_remove);

/* NULL at the end. */
struct tree_node *tree_next(const struct tree_node *node) CORE_SYMBOL(tree_next);
struct tree_node *tree_previous(const struct tree_node *node) CORE_SYMBOL(tree_previous);
