/* The functions that workers serve, and the claims that stand for each. */
#pragma once

#include "scheduler/model.h"
#include "scheduler/names.h"

struct function {
    struct name name;
    size_t refs;
    struct list shapes;
    struct claim **claims; /* in the order of their offers. All have room */
    size_t claim_count;
    size_t claim_capacity;
};

struct function *function_ref(struct scheduler *scheduler, uid_t owner, const char *name);
void function_unref(struct scheduler *scheduler, struct function *function);

/* Takes room for one job from the first claim, and returns that claim. */
struct claim *function_take_claim(struct scheduler *scheduler, struct function *function);

/* Forgets the claims that still stand. No job may be left. */
void functions_free(struct scheduler *scheduler);
