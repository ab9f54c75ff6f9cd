/* Work that blocks, such as reading a file or looking up a user, done off the main thread. */
#pragma once

#include "engine/engine.h"

/* The first member of a struct that holds the work's input and output. */
struct chore {
    void (*work)(struct chore *chore);   /* on another thread */
    void (*finish)(struct chore *chore); /* on the main thread, always; it frees the chore */
    void *owner;                         /* who wants the result; NULL once abandoned */
    tp_executor main_thread;
};

void chore_start(struct engine *engine, struct chore *chore);

/* NULL is ignored. */
void chore_abandon(struct chore *chore);
