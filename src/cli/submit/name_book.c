/* A hash table whose chains are in a temporary file. Two hashes stand for a name: one chooses its
 * bucket, and the other is in its entry. */
#include "cli/submit/name_book.h"

#include "base/memory.h"
#include "base/table.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define BUCKETS (1 << 18)

struct entry {
    uint64_t hash;
    json_int_t id;
    uint64_t older; /* the next entry of the bucket, or 0 */
};

static uint32_t *bucket_of(const struct name_book *book, const char *name)
{
    return &book->newest[hash_text(1, name) % BUCKETS];
}

int name_book_add(struct name_book *book, const char *name, json_int_t id)
{
    if (!book->file) {
        book->file = tmpfile();
        if (!book->file)
            return -errno;
        book->newest = xcalloc(BUCKETS, sizeof *book->newest);
    }

    uint32_t *bucket = bucket_of(book, name);
    const struct entry entry = { .hash = hash_text(0, name), .id = id, .older = *bucket };

    if (fwrite(&entry, sizeof entry, 1, book->file) != 1)
        return -errno;
    *bucket = ++book->count;
    return 0;
}

json_int_t name_book_find(struct name_book *book, const char *name)
{
    if (!book->file || fflush(book->file) != 0)
        return 0;

    uint64_t hash = hash_text(0, name);
    json_int_t id = 0;
    struct entry entry;

    for (uint64_t number = *bucket_of(book, name); number; number = entry.older) {
        off_t offset = (off_t)((number - 1) * sizeof entry);

        if (pread(fileno(book->file), &entry, sizeof entry, offset) != sizeof entry)
            break;
        if (entry.hash == hash && id)
            return NAME_AMBIGUOUS;
        if (entry.hash == hash)
            id = entry.id;
    }
    return id;
}

void name_book_close(struct name_book *book)
{
    if (book->file)
        fclose(book->file);
    free(book->newest);
}
