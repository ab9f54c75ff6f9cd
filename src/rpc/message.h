/* JSON-RPC's envelopes: reading a request's, and writing those of replies and notifications. */
#pragma once

#include "base/problem.h"

#include <jansson.h>
#include <stdbool.h>

#define MESSAGE_MAX_BYTES (128 << 20)

/* Borrowed from the request. */
struct envelope {
    json_t *id; /* NULL for a notification */
    const char *method;
    json_t *params; /* an object, or NULL */
};

/* Returns 0, or -EINVAL with the problem set. Either way the id is the one to answer. */
int envelope_read(struct envelope *envelope, json_t *object, struct problem *problem);

/* JSON text with no newline, and no NUL at its end. The caller frees text. */
struct message {
    char *text;
    size_t size;
    size_t capacity;
};

/* Each takes the reference to its last argument, if that is a json_t. detail, which may be NULL,
 * joins the error's data. A result of over MESSAGE_MAX_BYTES becomes an error. */
struct message message_result(json_t *id, json_t *result);
struct message message_result_text(json_t *id, const char *result);
struct message message_error(json_t *id, const struct problem *problem, json_t *detail);
struct message message_notification(const char *method, json_t *params);
