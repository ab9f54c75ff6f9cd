/* Group commit: one batch is being committed on the store's thread, and the next gathers behind it.
 * While that thread is free it is fed the gathering batch in parts, so that it writes rows while
 * the main thread parses, and has little left to do but sync when the batch is sealed. */
#include "store/step.h"

#include "base/clock.h"
#include "base/loop.h"
#include "base/recycler.h"

#include <errno.h>
#include <stdlib.h>

#define STEPS_IN_A_PART 8

struct batch {
    /* Set by the main thread when it seals the batch. */
    uint64_t mark; /* of its last change */
    bool changes;

    /* The store thread's, from the first part until on_batch_done. */
    struct list steps;
    int code;
    struct problem problem;
    int64_t duration_us;
};

struct part {
    struct store *store;
    struct list steps;
    bool is_last;
};

struct store {
    struct database db; /* the store thread's, once it has started */
    struct batch batch;

    tp_context *thread;
    tp_executor main_thread;
    store_listener *listener;
    void *context;

    struct list gathering; /* the steps that have not been fed */
    size_t gathered;
    bool has_impatient;
    bool in_flight;
    bool stopped;
    uint64_t mark;
    uint64_t committed;
    bool failed;
    struct problem failure;
};

static struct step *step_of(struct list *link)
{
    return CONTAINER_OF(link, struct step, link);
}

int store_open(const char *dir, struct store **out, struct problem *problem)
{
    struct store *store = xcalloc(1, sizeof *store);

    if (database_open(&store->db, dir, true, problem)) {
        free(store);
        return -EINVAL;
    }
    list_init(&store->gathering);
    list_init(&store->batch.steps);
    *out = store;
    return 0;
}

struct database *store_database(struct store *store)
{
    return &store->db;
}

int store_start(struct store *store, tp_executor main_thread, store_listener *listener,
                void *context)
{
    const tp_context_options options = { .size = sizeof options, .threads = 1, .name = "store" };

    database_warm_up(&store->db);
    store->main_thread = main_thread;
    store->listener = listener;
    store->context = context;
    return tp_context_new(&store->thread, &options);
}

static void free_step(struct step *step)
{
    if (step->ops->clear)
        step->ops->clear(step);
    recycler_free(step);
}

static void note_result(struct store *store, int code)
{
    store->batch.code = code;
    if (code)
        database_refuse(&store->db, code, &store->batch.problem);
}

/* A read that fails finds nothing, and is no reason to hold back the changes around it, unless
 * SQLite has rolled the transaction back because of it. */
static void run_steps(struct store *store, struct list *steps)
{
    struct batch *batch = &store->batch;

    if (list_is_empty(&batch->steps))
        note_result(store, database_run(&store->db, "BEGIN"));
    for (struct list *link = steps->next; link != steps && !batch->code; link = link->next) {
        struct step *step = step_of(link);
        int code = step->ops->run(step, &store->db);

        if (!step->ops->deliver || sqlite3_get_autocommit(store->db.handle))
            note_result(store, code);
    }
    list_splice(&batch->steps, steps);
}

static void run_impatient_reads(struct database *db, struct batch *batch)
{
    list_for_each(link, &batch->steps) {
        struct step *step = step_of(link);

        if (step->impatient)
            step->ops->run(step, db);
    }
}

static void commit(struct store *store)
{
    struct database *db = &store->db;
    struct batch *batch = &store->batch;
    int64_t began_us = clock_mono_us();

    if (!batch->code)
        note_result(store, database_run(db, "COMMIT"));
    if (batch->code) {
        database_run(db, "ROLLBACK");
        run_impatient_reads(db, batch);
    }
    batch->duration_us = batch->changes ? clock_mono_us() - began_us : -1;
}

/* Takes out of a failed batch what must be tried again, and puts it ahead of what has gathered. */
static void keep_for_retry(struct store *store, struct list *steps)
{
    struct list kept;

    list_init(&kept);
    list_for_each_safe(link, steps) {
        if (!step_of(link)->impatient) {
            list_remove(link);
            list_append(&kept, link);
        }
    }
    list_splice(&kept, &store->gathering);
    list_splice(&store->gathering, &kept);
}

static void on_batch_done(void *arg)
{
    struct store *store = arg;
    struct batch *batch = &store->batch;
    struct list steps;

    list_init(&steps);
    list_splice(&steps, &batch->steps);
    store->in_flight = false;
    store->failed = batch->code != 0;
    if (store->failed) {
        store->failure = batch->problem;
        keep_for_retry(store, &steps);
    } else if (batch->changes) {
        store->committed = batch->mark;
    }

    bool committed = !store->failed;

    if (!store->stopped)
        store->listener(store->context, batch->duration_us);
    for (struct list *link; (link = list_shift(&steps));) {
        struct step *step = step_of(link);

        if (step->ops->deliver && !store->stopped)
            step->ops->deliver(step, committed);
        free_step(step);
    }
}

static void run_part(void *arg)
{
    struct part *part = arg;
    struct store *store = part->store;

    run_steps(store, &part->steps);
    if (part->is_last) {
        commit(store);
        must_post(store->main_thread, on_batch_done, store);
    }
    free(part);
}

static void feed(struct store *store, bool is_last)
{
    struct part *part = xmalloc(sizeof *part);

    *part = (struct part){ .store = store, .is_last = is_last };
    list_init(&part->steps);
    list_splice(&part->steps, &store->gathering);
    store->gathered = 0;
    must_post(tp_context_executor(store->thread, 0), run_part, part);
}

void *store_add_step(struct store *store, const struct step_ops *ops, size_t size, bool impatient)
{
    bool thread_is_free = store->thread && !store->in_flight && !store->failed && !store->stopped;
    struct step *step = recycler_calloc(size);

    /* The new step is left out, since the caller has yet to fill it in. */
    if (store->gathered >= STEPS_IN_A_PART && thread_is_free)
        feed(store, false);

    step->ops = ops;
    step->impatient = impatient;
    list_append(&store->gathering, &step->link);
    store->gathered++;
    store->has_impatient |= impatient;
    if (!ops->deliver)
        store->mark++;
    return step;
}

static void seal(struct store *store)
{
    store->batch.mark = store->mark;
    store->batch.changes = store->mark > store->committed;
    store->has_impatient = false;
}

bool store_flush(struct store *store, bool retry)
{
    if (store->in_flight || store->stopped)
        return false;
    if (store->failed ? !retry && !store->has_impatient : list_is_empty(&store->gathering))
        return false;
    seal(store);
    store->in_flight = true;
    feed(store, true);
    return true;
}

void store_stop(struct store *store)
{
    store->stopped = true;
    if (store->thread)
        tp_context_drain(store->thread, TP_FOREVER);
}

void store_close(struct store *store)
{
    bool started = store->thread != NULL;

    tp_context_free(store->thread);
    seal(store);
    if (started && store->batch.changes) {
        run_steps(store, &store->gathering);
        commit(store);
    }
    list_splice(&store->batch.steps, &store->gathering);
    for (struct list *link; (link = list_shift(&store->batch.steps));)
        free_step(step_of(link));
    database_close(&store->db, started);
    free(store);
}

uint64_t store_mark(const struct store *store)
{
    return store->mark;
}

bool store_has_committed(const struct store *store, uint64_t mark)
{
    return mark <= store->committed;
}

const char *store_error(const struct store *store)
{
    return store->failed ? store->failure.message : NULL;
}

int64_t store_bytes(const struct store *store)
{
    return database_bytes(&store->db);
}
