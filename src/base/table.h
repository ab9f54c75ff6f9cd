/* A hash table whose links live inside its items. A zeroed table is empty and ready.
 *
 * The table knows only hashes: walk the links with a given hash and compare the keys yourself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table_link {
    struct table_link *next;
    uint64_t hash;
};

struct table {
    struct table_link **buckets;
    size_t bucket_count;
    size_t count;
};

/* These never change, since hashes of specs are stored. Chain calls through seed, from 0. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
uint64_t hash_text(uint64_t seed, const char *text);

/* No two numbers have the same hash, so a table keyed by number needs no comparison. */
uint64_t hash_number(uint64_t number);

void table_insert(struct table *table, struct table_link *link, uint64_t hash);
void table_remove(struct table *table, struct table_link *link);

/* The first link with this hash, and the following ones; NULL at the end. */
struct table_link *table_find(const struct table *table, uint64_t hash);
struct table_link *table_find_next(const struct table_link *link);

/* All links, in no order: pass NULL for the first. Fetch the next before removing a link. */
struct table_link *table_walk(const struct table *table, const struct table_link *previous);

/* Frees the table's own memory, not its items. */
void table_clear(struct table *table);
