/* A chained hash table that grows and shrinks with its contents. */
#include "base/table.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define MIN_BUCKETS 16

/* The finaliser of SplitMix64, which is a bijection. */
uint64_t hash_number(uint64_t number)
{
    number = (number ^ (number >> 30)) * 0xBF58476D1CE4E5B9;
    number = (number ^ (number >> 27)) * 0x94D049BB133111EB;
    return number ^ (number >> 31);
}

/* FNV-1a, then mixed with the size so that chained pieces keep their boundaries. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = hash_number(seed) ^ 0xCBF29CE484222325;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001B3;
    return hash_number(hash + size);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text, strlen(text));
}

static size_t index_of(const struct table *table, uint64_t hash)
{
    return hash & (table->bucket_count - 1);
}

static void push(struct table *table, struct table_link *link)
{
    struct table_link **bucket = &table->buckets[index_of(table, link->hash)];

    link->next = *bucket;
    *bucket = link;
}

static void resize(struct table *table, size_t bucket_count)
{
    struct table old = *table;

    table->buckets = xcalloc(bucket_count, sizeof *table->buckets);
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i]) {
            struct table_link *link = old.buckets[i];

            old.buckets[i] = link->next;
            push(table, link);
        }
    }
    free(old.buckets);
}

/* Shrinking happens here too, so that removal never disturbs a walk. */
void table_insert(struct table *table, struct table_link *link, uint64_t hash)
{
    if (table->count >= table->bucket_count)
        resize(table, table->bucket_count ? 2 * table->bucket_count : MIN_BUCKETS);
    else if (table->bucket_count > MIN_BUCKETS && table->count < table->bucket_count / 16)
        resize(table, table->bucket_count / 2);

    link->hash = hash;
    push(table, link);
    table->count++;
}

void table_remove(struct table *table, struct table_link *link)
{
    struct table_link **place = &table->buckets[index_of(table, link->hash)];

    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    table->count--;
}

static struct table_link *first_with_hash(struct table_link *link, uint64_t hash)
{
    while (link && link->hash != hash)
        link = link->next;
    return link;
}

struct table_link *table_find(const struct table *table, uint64_t hash)
{
    if (table->count == 0)
        return NULL;
    return first_with_hash(table->buckets[index_of(table, hash)], hash);
}

struct table_link *table_find_next(const struct table_link *link)
{
    return first_with_hash(link->next, link->hash);
}

struct table_link *table_walk(const struct table *table, const struct table_link *previous)
{
    if (previous && previous->next)
        return previous->next;

    size_t start = previous ? index_of(table, previous->hash) + 1 : 0;

    for (size_t i = start; i < table->bucket_count; i++) {
        if (table->buckets[i])
            return table->buckets[i];
    }
    return NULL;
}

void table_clear(struct table *table)
{
    free(table->buckets);
    *table = (struct table){ 0 };
}
