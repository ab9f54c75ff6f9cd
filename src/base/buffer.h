/* Bytes that are added at one end and taken from the other. Zeroed, a buffer is empty. */
#pragma once

#include <stddef.h>

/* It holds data[start] up to data[end]. To take bytes, move start past them. */
struct buffer {
    char *data;
    size_t start;
    size_t end;
    size_t capacity;
};

static inline size_t buffer_size(const struct buffer *buffer)
{
    return buffer->end - buffer->start;
}

/* Where to put up to size more bytes; move end past those that were put. Data may move. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);

/* Empties it, and frees its memory. */
void buffer_clear(struct buffer *buffer);
