/* Trims and joins text, finds UTF-8 boundaries, and suggests words. */
#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_WORD 64

bool text_is_made_of(const char *text, const char *allowed)
{
    return text[0] != '\0' && text[strspn(text, allowed)] == '\0';
}

char *text_skip_mark(char *text)
{
    size_t length = strlen(BYTE_ORDER_MARK);

    return strncmp(text, BYTE_ORDER_MARK, length) == 0 ? text + length : text;
}

char *text_trim(char *text)
{
    text += strspn(text, " \t");

    size_t length = strlen(text);
    while (length > 0 && isblank((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *part = xvasprintf(format, args);
    va_end(args);

    char *joined = xasprintf("%s%s%s", *text, **text && *part ? separator : "", part);
    free(part);
    free(*text);
    *text = joined;
}

static size_t announced_length(unsigned char lead)
{
    if (lead >= 0xF0)
        return 4;
    if (lead >= 0xE0)
        return 3;
    return lead >= 0xC0 ? 2 : 1;
}

json_t *text_to_json(const char *text)
{
    json_t *string = json_string(text);

    if (string)
        return string;

    char *copy = xstrdup(text);

    for (char *c = copy; *c;) {
        size_t length = strnlen(c, announced_length(*c));
        json_t *character = json_stringn(c, length);

        if (character)
            c += length;
        else
            *c++ = '?';
        json_decref(character);
    }
    string = json_string(copy);
    free(copy);
    return string;
}

size_t text_partial_tail(const char *data, size_t size)
{
    for (size_t tail = 1; tail < 4 && tail <= size; tail++) {
        unsigned char byte = data[size - tail];

        if ((byte & 0xC0) != 0x80)
            return announced_length(byte) > tail ? tail : 0;
    }
    return 0;
}

/* Edits that turn a into b, where swapping two neighbours is one edit and case is none. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = { 0 };

    for (size_t i = 0; i <= a_length; i++)
        edits[i][0] = i;
    for (size_t j = 0; j <= b_length; j++)
        edits[0][j] = j;

    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            int change = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;

            best = MIN(best, edits[i - 1][j - 1] + change);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[a_length][b_length];
}

const char *text_nearest(const char *word, const void *rows, size_t count, size_t row_size)
{
    size_t length = strlen(word);
    size_t too_far = (length + 2) / 3 + 1;
    const char *nearest = NULL;

    for (size_t i = 0; i < count && length <= LONGEST_WORD; i++) {
        const char *name = *(const char *const *)((const char *)rows + i * row_size);

        if (!name || strlen(name) > LONGEST_WORD)
            continue;

        size_t edits = distance(word, length, name, strlen(name));

        if (length >= 3 && strncmp(word, name, length) == 0)
            edits = MIN(edits, 1);
        if (edits < too_far && edits < length) {
            too_far = edits;
            nearest = name;
        }
    }
    return nearest;
}
