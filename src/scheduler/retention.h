/* Each user's share of the stored jobs, and the removal of those that have been kept long enough.
 */
#pragma once

#include "scheduler/model.h"

/* Both in the order in which they ended. */
struct ended_jobs {
    struct tree failed;
    struct tree others;
};

struct account {
    struct table_link by_owner;
    struct list link;
    uid_t owner;
    int64_t unfinished_count;
    int64_t expendable_count;
    struct ended_jobs expendable;
    struct ended_jobs pinned;
};

struct account *accounts_find(const struct scheduler *scheduler, uid_t owner);

/* Makes it if need be. It stays until accounts_free. */
struct account *accounts_get(struct scheduler *scheduler, uid_t owner);
void accounts_free(struct scheduler *scheduler);

/* Adds a pin, with a change of 1, or takes one away. job may be NULL. */
void retention_pin(struct scheduler *scheduler, struct job *job, int change);

/* Removes up to budget jobs, and brings wake forward to when there will be more to remove. */
void retention_apply(struct scheduler *scheduler, size_t budget, struct moment now,
                     struct wake *wake);
