/* Makes room in a buffer: first that of the bytes already taken, then more. */
#include "base/buffer.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (buffer->start > 0) {
        buffer->end -= buffer->start;
        memmove(buffer->data, buffer->data + buffer->start, buffer->end);
        buffer->start = 0;
    }
    buffer->data = array_reserve(buffer->data, &buffer->capacity, buffer->end + size, 1);
    return buffer->data + buffer->end;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->end += size;
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
