/* Byte strings in JSON: a string, or {"base64": "..."} for bytes that are not text. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* A string when the bytes are UTF-8 without NUL, and otherwise the base64 form. */
json_t *bytes_to_json(const void *data, size_t size);

/* The bytes, followed by a NUL that *size does not count; the caller frees them. NULL if value
 * is neither form. size may be NULL. */
char *bytes_from_json(const json_t *value, size_t *size);

/* The first bytes of a valid value, as a string of up to max_size that the caller frees. Its cost
 * does not grow with the rest. */
char *bytes_head(const json_t *value, size_t max_size);

/* Whether value is one of the two forms and, unless allow_nul, holds no NUL. */
bool bytes_are_valid(const json_t *value, bool allow_nul);
