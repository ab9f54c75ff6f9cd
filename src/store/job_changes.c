/* Writes jobs, their attempts and their dependencies. */
#include "store/changes.h"

#include "base/memory.h"
#include "store/needs.h"
#include "store/step.h"

#include <stdlib.h>
#include <string.h>

/* A longer spec has a row of its own, so that changing or loading the job does not move it. */
#define INLINE_SPEC_BYTES 400

#define PROGRESS                                                                                   \
    "state, priority, held, cancelling, lender, attempts, retried, ticket, timer, due, since, "    \
    "fault"
#define SET_PROGRESS "UPDATE jobs SET (" PROGRESS ") = (?2,?3,?4,?5,?6,?7,?8,?9,?10,?11,?12,?13)"

struct job_step {
    struct step step;
    job_id id;
    struct job_progress progress;
};

static void *add_job_step(struct store *store, const struct step_ops *ops, size_t size, job_id id,
                          const struct job_progress *progress)
{
    struct job_step *step = store_add_step(store, ops, size, false);

    step->id = id;
    if (progress)
        step->progress = *progress;
    return step;
}

/* Binds the id as ?1 and the progress as ?2 to ?13. */
static struct query begin_with_progress(struct database *db, const char *sql,
                                        const struct job_step *step)
{
    const struct job_progress *progress = &step->progress;
    struct query query = query_begin(db, sql);

    bind_integer(&query, step->id);
    bind_integer(&query, progress->state);
    bind_integer(&query, progress->priority);
    bind_integer(&query, progress->held);
    bind_integer(&query, progress->cancelling);
    bind_integer(&query, progress->lender);
    bind_integer(&query, progress->attempts);
    bind_integer(&query, progress->retried);
    bind_integer(&query, progress->ticket);
    bind_integer(&query, progress->timer);
    bind_integer(&query, progress->due_us);
    bind_integer(&query, progress->since_us);
    bind_integer(&query, progress->fault);
    return query;
}

struct add_step {
    struct job_step job;
    struct job_spec spec;
    json_t *object;
    struct shared_defaults defaults;
    char *needs;
    uid_t owner;
    uint64_t digest;
    int64_t submitted_us;
    bool is_large;
    char text[];
};

static int insert_text(struct database *db, const char *sql, job_id id, const char *text)
{
    struct query query = query_begin(db, sql);

    bind_integer(&query, id);
    bind_text(&query, text);
    return query_run(&query);
}

static int insert_defaults(struct database *db, const struct shared_defaults *defaults)
{
    struct query query = query_begin(db, "REPLACE INTO defaults VALUES (?, ?)");

    bind_integer(&query, defaults->id);
    bind_json(&query, defaults->object);
    return query_run(&query);
}

static int insert_job(struct database *db, const struct add_step *add, const char *inline_spec)
{
    static const char sql[] =
        "REPLACE INTO jobs (id, " PROGRESS ", owner, kind, mode, parent, worker, needs, queue,"
        " dedupe, key, digest, name, tags, retries, backoff, max_backoff, submitted, summary,"
        " defaults, spec)"
        " VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
    const struct job_spec *spec = &add->spec;
    json_t *summary = spec_summary(spec);
    struct query query = begin_with_progress(db, sql, &add->job);

    bind_integer(&query, add->owner);
    bind_integer(&query, spec->kind);
    bind_integer(&query, spec->mode);
    bind_integer(&query, spec->parent);
    bind_text(&query, spec->worker);
    bind_text(&query, add->needs);
    bind_text(&query, spec->queue);
    bind_text(&query, spec->dedupe);
    bind_text(&query, spec->key);
    bind_integer(&query, add->digest);
    bind_text(&query, spec->name);
    bind_json(&query, spec->tags);
    bind_integer(&query, spec->retries);
    bind_integer(&query, spec->backoff_us);
    bind_integer(&query, spec->max_backoff_us);
    bind_integer(&query, add->submitted_us);
    bind_text(&query, json_string_value(summary));
    bind_integer(&query, add->defaults.id);
    bind_text(&query, inline_spec);

    int code = query_run(&query);

    json_decref(summary);
    return code;
}

static int run_add(struct step *step, struct database *db)
{
    const struct add_step *add = (struct add_step *)step;
    int code = insert_job(db, add, add->is_large ? NULL : add->text);

    if (!code && add->is_large)
        code = insert_text(db, "REPLACE INTO large_specs VALUES (?, ?)", add->job.id, add->text);
    if (!code && add->defaults.id == add->job.id)
        code = insert_defaults(db, &add->defaults);
    return code;
}

static void clear_add(struct step *step)
{
    struct add_step *add = (struct add_step *)step;

    json_decref(add->object);
    json_decref(add->defaults.object);
    free(add->needs);
}

void store_add_job(struct store *store, job_id id, const struct job_progress *progress,
                   const struct job_source *source, int64_t submitted_us)
{
    static const struct step_ops ops = { .run = run_add, .clear = clear_add };
    const struct sent_job *sent = source->sent;
    struct add_step *add = add_job_step(store, &ops, sizeof *add + sent->size + 1, id, progress);

    if (source->defaults->object && !source->defaults->id)
        source->defaults->id = id;
    add->spec = *source->spec;
    add->object = json_incref(sent->object);
    add->defaults = *source->defaults;
    json_incref(add->defaults.object);
    add->needs = needs_format(source->terms->needs, source->terms->need_count);
    add->owner = source->terms->owner;
    add->digest = source->terms->digest;
    add->submitted_us = submitted_us;
    add->is_large = sent->size > INLINE_SPEC_BYTES;
    memcpy(add->text, sent->text, sent->size);
    if (!add->is_large && !add->defaults.object)
        recent_put(store_recent(store), id, json_incref(sent->object));
}

static int run_update(struct step *step, struct database *db)
{
    struct query query =
        begin_with_progress(db, SET_PROGRESS " WHERE id = ?1", (struct job_step *)step);

    return query_run(&query);
}

void store_update_job(struct store *store, job_id id, const struct job_progress *progress)
{
    static const struct step_ops ops = { .run = run_update };

    add_job_step(store, &ops, sizeof(struct job_step), id, progress);
}

static int run_remove(struct step *step, struct database *db)
{
    /* A batch's ids are consecutive, so its defaults are unused unless a neighbour has them. */
    static const char *const statements[] = {
        ("DELETE FROM defaults WHERE id = (SELECT defaults FROM jobs WHERE id = ?1)"
         " AND id IS NOT (SELECT defaults FROM jobs WHERE id > ?1 ORDER BY id LIMIT 1)"
         " AND id IS NOT (SELECT defaults FROM jobs WHERE id < ?1 ORDER BY id DESC LIMIT 1)"),
        "DELETE FROM jobs WHERE id = ?1",
        "DELETE FROM large_specs WHERE job = ?1",
        "DELETE FROM attempts WHERE job = ?1",
        "DELETE FROM dependencies WHERE job = ?1",
        "UPDATE removed SET last_id = ?1 WHERE last_id < ?1",
    };
    int code = 0;

    for (size_t i = 0; i < ARRAY_LEN(statements) && !code; i++)
        code = database_run_with(db, statements[i], ((struct job_step *)step)->id);
    return code;
}

void store_remove_job(struct store *store, job_id id)
{
    static const struct step_ops ops = { .run = run_remove };

    add_job_step(store, &ops, sizeof(struct job_step), id, NULL);
}

struct attempt_step {
    struct job_step job;
    json_t *detail; /* grants at the start, and the outcome at the end */
    int64_t finished_us;
    char token[];
};

static void clear_attempt(struct step *step)
{
    json_decref(((struct attempt_step *)step)->detail);
}

static int run_start(struct step *step, struct database *db)
{
    static const char keep_last[] = "REPLACE INTO attempts SELECT id, attempts, started, finished,"
                                    " grants, outcome FROM jobs WHERE id = ?";
    static const char start[] = SET_PROGRESS ", started = ?12, finished = 0, grants = ?14,"
                                             " token = ?15, outcome = NULL WHERE id = ?1";
    const struct attempt_step *attempt = (struct attempt_step *)step;

    if (attempt->job.progress.attempts > 1) {
        int code = database_run_with(db, keep_last, attempt->job.id);

        if (code)
            return code;
    }

    struct query query = begin_with_progress(db, start, &attempt->job);

    bind_json(&query, attempt->detail);
    bind_text(&query, attempt->token);
    return query_run(&query);
}

void store_start_attempt(struct store *store, job_id id, const struct job_progress *progress,
                         json_t *grants, const char *token)
{
    static const struct step_ops ops = { .run = run_start, .clear = clear_attempt };
    size_t token_size = strlen(token) + 1;
    struct attempt_step *attempt =
        add_job_step(store, &ops, sizeof *attempt + token_size, id, progress);

    attempt->detail = json_incref(grants);
    memcpy(attempt->token, token, token_size);
}

static int run_end(struct step *step, struct database *db)
{
    static const char sql[] =
        SET_PROGRESS ", finished = ?14, outcome = ?15, token = NULL WHERE id = ?1";
    const struct attempt_step *attempt = (struct attempt_step *)step;
    struct query query = begin_with_progress(db, sql, &attempt->job);

    bind_integer(&query, attempt->finished_us);
    bind_json(&query, attempt->detail);
    return query_run(&query);
}

void store_end_attempt(struct store *store, job_id id, const struct job_progress *progress,
                       json_t *outcome, int64_t finished_us)
{
    static const struct step_ops ops = { .run = run_end, .clear = clear_attempt };
    struct attempt_step *attempt = add_job_step(store, &ops, sizeof *attempt, id, progress);

    attempt->detail = json_incref(outcome);
    attempt->finished_us = finished_us;
}

/* The attempt before becomes the last again; if there was none, the columns become NULL. */
static int run_undo(struct step *step, struct database *db)
{
    static const char sql[] =
        SET_PROGRESS ", token = NULL, (started, finished, grants, outcome) = (SELECT started,"
                     " finished, grants, outcome FROM attempts WHERE job = ?1 AND attempt = ?7)"
                     " WHERE id = ?1";
    struct query query = begin_with_progress(db, sql, (struct job_step *)step);

    return query_run(&query);
}

void store_undo_attempt(struct store *store, job_id id, const struct job_progress *progress)
{
    static const struct step_ops ops = { .run = run_undo };

    add_job_step(store, &ops, sizeof(struct job_step), id, progress);
}

struct dependency_step {
    struct step step;
    job_id id;
    job_id other;
    bool any;
    bool holds;
};

static int run_dependency(struct step *step, struct database *db)
{
    static const char add[] = "REPLACE INTO dependencies VALUES (?, ?, ?)";
    static const char drop[] = "DELETE FROM dependencies WHERE (job, other, any_end) = (?, ?, ?)";
    const struct dependency_step *dependency = (struct dependency_step *)step;
    struct query query = query_begin(db, dependency->holds ? add : drop);

    bind_integer(&query, dependency->id);
    bind_integer(&query, dependency->other);
    bind_integer(&query, dependency->any);
    return query_run(&query);
}

void store_set_dependency(struct store *store, job_id id, job_id other, bool any, bool holds)
{
    static const struct step_ops ops = { .run = run_dependency };
    struct dependency_step *dependency = store_add_step(store, &ops, sizeof *dependency, false);

    dependency->id = id;
    dependency->other = other;
    dependency->any = any;
    dependency->holds = holds;
}
