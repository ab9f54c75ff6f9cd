/* Inside the store: what a batch is made of. */
#pragma once

#include "lib/core/list.h"
#include "store/database.h"
#include "store/recent.h"
#include "store/store.h"

struct step;

struct step_ops {
    /* On the store's thread. It runs again if the batch fails. Returns an SQLite code. */
    int (*run)(struct step *step, struct database *db);

    /* On the main thread, and only for reads. */
    void (*deliver)(struct step *step, bool committed);

    /* May be NULL. Frees what the step holds, but not the step. */
    void (*clear)(struct step *step);
};

/* The first member of each kind of step. */
struct step {
    struct list link;
    const struct step_ops *ops;
    bool impatient; /* a read that takes what is on disk rather than wait for a failed batch */
};

/* Adds a zeroed step of the given size to the gathering batch. */
void *store_add_step(struct store *store, const struct step_ops *ops, size_t size, bool impatient);

struct recent_specs *store_recent(struct store *store);

/* For loading, before the store's thread starts. */
struct database *store_database(struct store *store);

/* Reads all of a job, only to see that it can be. Returns an SQLite code. */
int verify_job(struct database *db, job_id id);
