/* The ordered set, as a treap: a search tree by key, and a heap by a hash of each node's address.
 * The hash balances it whatever the order of insertion, and takes no room in the node. */
#include "lib/core/tree.h"

#include <stdint.h>

enum {
    LEFT,
    RIGHT
};

static uint64_t weight(const struct tree_node *node)
{
    uint64_t hash = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);

    return (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
}

static int side_of(const struct tree_node *node)
{
    return node->parent->child[RIGHT] == node ? RIGHT : LEFT;
}

/* Hangs heir, which may be NULL, where node hangs. */
static void replace(struct tree *tree, const struct tree_node *node, struct tree_node *heir)
{
    if (node->parent)
        node->parent->child[side_of(node)] = heir;
    else
        tree->root = heir;
    if (heir)
        heir->parent = node->parent;
}

static void rotate_up(struct tree *tree, struct tree_node *node)
{
    struct tree_node *parent = node->parent;
    int side = side_of(node);
    struct tree_node *inner = node->child[!side];

    replace(tree, parent, node);
    node->child[!side] = parent;
    parent->parent = node;
    parent->child[side] = inner;
    if (inner)
        inner->parent = parent;
}

static struct tree_node *neighbour(const struct tree_node *node, int side)
{
    struct tree_node *below = node->child[side];

    if (below) {
        while (below->child[!side])
            below = below->child[!side];
        return below;
    }
    while (node->parent && side_of(node) == side)
        node = node->parent;
    return node->parent;
}

struct tree_node *tree_next(const struct tree_node *node)
{
    return neighbour(node, RIGHT);
}

struct tree_node *tree_previous(const struct tree_node *node)
{
    return neighbour(node, LEFT);
}

void tree_insert(struct tree *tree, struct tree_node *node, tree_order *before)
{
    *node = (struct tree_node){ 0 };
    if (!tree->root) {
        *tree = (struct tree){ .root = node, .first = node, .last = node };
        return;
    }

    struct tree_node *parent = tree->root;
    int side = RIGHT;

    if (!before(node, tree->last)) {
        parent = tree->last;
        tree->last = node;
    } else if (before(node, tree->first)) {
        parent = tree->first;
        tree->first = node;
        side = LEFT;
    } else {
        for (struct tree_node *at = tree->root; at; at = at->child[side]) {
            parent = at;
            side = before(node, at) ? LEFT : RIGHT;
        }
    }
    parent->child[side] = node;
    node->parent = parent;

    while (node->parent && weight(node) > weight(node->parent))
        rotate_up(tree, node);
}

/* The usual case. It has no left child and is no right one, which spares reading its parent. */
static void remove_first(struct tree *tree)
{
    struct tree_node *parent = tree->first->parent;
    struct tree_node *heir = tree->first->child[RIGHT];

    tree->first = heir ? tree_next(tree->first) : parent;
    if (parent)
        parent->child[LEFT] = heir;
    else
        tree->root = heir;
    if (heir)
        heir->parent = parent;
    if (!tree->root)
        tree->last = NULL;
}

void tree_remove(struct tree *tree, struct tree_node *node)
{
    if (node == tree->first) {
        remove_first(tree);
        return;
    }
    if (node == tree->last)
        tree->last = tree_previous(node);

    while (node->child[LEFT] && node->child[RIGHT]) {
        int heavier = weight(node->child[RIGHT]) > weight(node->child[LEFT]) ? RIGHT : LEFT;

        rotate_up(tree, node->child[heavier]);
    }
    replace(tree, node, node->child[LEFT] ? node->child[LEFT] : node->child[RIGHT]);
}
