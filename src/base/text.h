/* Text from outside: is it UTF-8, and what might a mistyped word have been? */
#pragma once

#include <jansson.h>
#include <stddef.h>

/* A JSON string of text, with '?' for each byte that is not part of valid UTF-8. */
json_t *text_to_json(const char *text);

/* How many bytes at the end of data begin a UTF-8 character without finishing it. */
size_t text_partial_tail(const char *data, size_t size);

/* The name nearest to word, or NULL if none is near. rows is an array of count structs of
 * row_size bytes, each beginning with its name as a const char *. */
const char *text_nearest(const char *word, const void *rows, size_t count, size_t row_size);

#define TEXT_NEAREST(word, rows)                                                                   \
    text_nearest(word, rows, sizeof(rows) / sizeof((rows)[0]), sizeof((rows)[0]))
