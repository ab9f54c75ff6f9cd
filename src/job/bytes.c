/* Turns byte strings into JSON and back. */
#include "job/bytes.h"

#include "base/memory.h"

#include <ctype.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

json_t *bytes_to_json(const void *data, size_t size)
{
    if (size == 0)
        return json_string("");

    json_t *string = memchr(data, '\0', size) ? NULL : json_stringn(data, size);

    if (string)
        return string;

    size_t room = (size + 2) / 3 * 4 + 1;
    char *encoded = xmalloc(room);

    b64_ntop(data, size, encoded, room);
    json_t *object = json_pack("{s:s}", "base64", encoded);
    free(encoded);
    return object;
}

char *bytes_from_json(const json_t *value, size_t *size)
{
    bool encoded = json_object_size(value) == 1;
    const json_t *string = encoded ? json_object_get(value, "base64") : value;

    if (!json_is_string(string))
        return NULL;

    const char *text = json_string_value(string);
    ssize_t length = (ssize_t)json_string_length(string);
    char *data = xmalloc(length + 1);

    if (!encoded)
        memcpy(data, text, length);
    else if ((size_t)length == strlen(text))
        length = b64_pton(text, (unsigned char *)data, length + 1);
    else
        length = -1;

    if (length < 0) {
        free(data);
        return NULL;
    }
    data[length] = '\0';
    if (size)
        *size = length;
    return data;
}

char *bytes_head(const json_t *value, size_t max_size)
{
    if (json_is_string(value))
        return must(strndup(json_string_value(value), max_size));

    const char *text = json_string_value(json_object_get(value, "base64"));
    size_t room = (max_size + 2) / 3 * 4;
    char *digits = xcalloc(room + 1, 1);
    char *head = xcalloc(room + 1, 1);

    for (size_t count = 0; *text && count < room; text++) {
        if (!isspace((unsigned char)*text))
            digits[count++] = *text;
    }
    b64_pton(digits, (unsigned char *)head, room);
    head[max_size] = '\0';
    free(digits);
    return head;
}

bool bytes_are_valid(const json_t *value, bool allow_nul)
{
    if (json_is_string(value))
        return allow_nul || strlen(json_string_value(value)) == json_string_length(value);

    size_t size;
    char *data = bytes_from_json(value, &size);
    bool valid = data && (allow_nul || strlen(data) == size);

    free(data);
    return valid;
}
