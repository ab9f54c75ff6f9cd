/* Which daemon the command talks to, how to reach it, and what to do when that fails. */
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

enum endpoint_kind {
    ENDPOINT_NAMED, /* by --socket or TASKPOOL_SOCKET */
    ENDPOINT_SYSTEM,
    ENDPOINT_PRIVATE,
};

struct endpoint {
    enum endpoint_kind kind;
    char *path; /* the caller frees it */
};

/* socket and private are the flags of those names; socket may be NULL. */
struct endpoint endpoint_choose(const char *socket, bool private);

/* A connected socket, or a negative errno. */
int endpoint_connect(const struct endpoint *endpoint);

/* Whether an error of endpoint_connect means that no daemon listens. */
bool endpoint_is_down(int err);

/* Fails, saying what that error means and what to do about it. */
noreturn void endpoint_fail(const struct endpoint *endpoint, int err);

/* Whether this is the daemon that TASKPOOL_SOCKET names. */
bool endpoint_is_inherited(const struct endpoint *endpoint);
