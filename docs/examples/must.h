/* The examples' answer to any error. */
#ifndef MUST_H
#define MUST_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For a call that returns 0 or a negative errno. */
#define must(call) exit_on_error(call, #call)

static inline void exit_on_error(int err, const char *call)
{
    if (err) {
        fprintf(stderr, "%s: %s\n", call, strerror(-err));
        exit(EXIT_FAILURE);
    }
}

#endif
