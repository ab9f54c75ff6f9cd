/* The ids of the named jobs that a long file has submitted, kept on disk so that memory is flat. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* In place of an id: more than one job has the name. */
#define NAME_AMBIGUOUS (-1)

/* A zeroed book is empty. */
struct name_book {
    FILE *file;
    uint32_t *newest; /* for each bucket, the number of its newest entry, from 1; or 0 */
    uint32_t count;
};

/* Returns 0, or a negative errno. */
int name_book_add(struct name_book *book, const char *name, json_int_t id);

/* The id of the job with this name, NAME_AMBIGUOUS, or 0. */
json_int_t name_book_find(struct name_book *book, const char *name);

void name_book_close(struct name_book *book);
