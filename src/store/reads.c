/* Reads jobs on the store's thread, and parses their JSON there too. */
#include "store/reads.h"

#include "base/log.h"
#include "base/memory.h"
#include "store/needs.h"
#include "store/step.h"

#include <inttypes.h>
#include <stdlib.h>

#define PAGE_BYTES (16 << 20)
#define HISTORY_MAX_ATTEMPTS 1000

struct store_read {
    struct step step;
    unsigned flags;
    read_done *done;
    void *arg;
    bool is_at_hand; /* nothing is left to read */
    size_t count;
    size_t read_count;
    struct stored_job jobs[];
};

static void clear_job(struct stored_job *job)
{
    json_t *const owned[] = { job->name,  job->summary, job->queue,        job->tags,
                              job->needs, job->grants,  job->last.outcome, job->object };

    for (size_t i = 0; i < ARRAY_LEN(owned); i++)
        json_decref(owned[i]);
    for (size_t i = 0; i < job->earlier_count; i++)
        json_decref(job->earlier[i].outcome);
    free(job->earlier);
    defaults_unref(job->defaults);
    *job = (struct stored_job){ .id = job->id };
}

static json_t *column_needs(struct query *query)
{
    struct need_list list = { 0 };
    json_t *needs = json_object();

    if (!needs_parse(&list, column_text(query)))
        query->code = SQLITE_CORRUPT;
    for (size_t i = 0; i < list.count; i++)
        json_object_set_new(needs, list.items[i].pool, json_integer(list.items[i].units));
    needs_clear(&list);
    return needs;
}

static struct stored_attempt column_attempt(struct query *query)
{
    struct stored_attempt attempt;

    attempt.number = column_integer(query);
    attempt.started_us = column_time(query);
    attempt.finished_us = column_time(query);
    attempt.outcome = column_json(query);
    return attempt;
}

static int read_facts(struct database *db, struct stored_job *job, size_t *bytes)
{
    struct query query =
        query_begin(db, "SELECT state, kind, mode, owner, priority, parent, fault, submitted,"
                        " since, name, summary, queue, tags, needs, grants, attempts, started,"
                        " finished, outcome, ifnull(length(tags), 0) + ifnull(length(outcome), 0)"
                        " FROM jobs WHERE id = ?");

    bind_integer(&query, job->id);
    job->found = query_next(&query);
    if (job->found) {
        job->state = column_choice(&query, JOB_STATE_COUNT);
        job->kind = column_choice(&query, KIND_COUNT);
        job->mode = column_choice(&query, MODE_COUNT);
        job->owner = column_integer(&query);
        job->priority = (int)column_integer(&query);
        job->parent = column_integer(&query);
        job->fault = column_integer(&query);
        job->submitted_us = column_time(&query);
        job->since_us = column_time(&query);
        job->name = json_string(column_text(&query));
        job->summary = json_string(column_text(&query));
        job->queue = json_string(column_text(&query));
        job->tags = column_json(&query);
        job->needs = column_needs(&query);
        job->grants = column_json(&query);
        job->last = column_attempt(&query);
        *bytes += column_integer(&query);
    }
    return query_end(&query);
}

static int read_history(struct database *db, struct stored_job *job)
{
    struct query query =
        query_begin(db, "SELECT attempt, started, finished, outcome FROM attempts"
                        " WHERE job = ?1 AND attempt < ?2 AND attempt > ?2 - ?3 ORDER BY attempt");
    size_t capacity = 0;

    bind_integer(&query, job->id);
    bind_integer(&query, job->last.number);
    bind_integer(&query, HISTORY_MAX_ATTEMPTS);
    while (query_next(&query)) {
        job->earlier =
            array_reserve(job->earlier, &capacity, job->earlier_count + 1, sizeof *job->earlier);
        job->earlier[job->earlier_count++] = column_attempt(&query);
    }
    return query_end(&query);
}

static int fetch_defaults(struct database *db, job_id id)
{
    if (db->defaults && db->defaults->id == id)
        return 0;

    struct query query = query_begin(db, "SELECT spec FROM defaults WHERE id = ?");

    bind_integer(&query, id);
    defaults_unref(db->defaults);
    db->defaults = query_next(&query) ? defaults_new(id, column_json(&query)) : NULL;

    int code = query_end(&query);

    return code || db->defaults ? code : SQLITE_CORRUPT;
}

static int read_spec(struct database *db, struct stored_job *job)
{
    struct query query =
        query_begin(db, "SELECT kind, defaults, coalesce(spec, (SELECT spec FROM large_specs"
                        " WHERE job = id)) FROM jobs WHERE id = ?");
    enum job_kind kind = 0;
    job_id defaults_id = 0;
    struct problem problem;

    bind_integer(&query, job->id);
    job->found = query_next(&query);
    if (job->found) {
        kind = column_choice(&query, KIND_COUNT);
        defaults_id = column_integer(&query);
        job->object = column_json(&query);
    }

    int code = query_end(&query);

    if (!code && defaults_id)
        code = fetch_defaults(db, defaults_id);
    if (code || !job->found)
        return code;
    if (defaults_id)
        job->defaults = defaults_ref(db->defaults);
    if (spec_read(&job->spec, job->object, defaults_id ? &db->defaults->spec : NULL, &problem))
        return SQLITE_CORRUPT;
    return job->spec.kind == kind ? 0 : SQLITE_CORRUPT;
}

static int read_job(struct database *db, unsigned flags, struct stored_job *job, size_t *bytes)
{
    int code = 0;

    clear_job(job);
    if (flags & READ_FACTS)
        code = read_facts(db, job, bytes);
    if (!code && flags & READ_HISTORY)
        code = read_history(db, job);
    if (!code && flags & READ_SPEC)
        code = read_spec(db, job);
    if (code) {
        log_error("cannot read job %" PRIu64 " from the store: %s", job->id, sqlite3_errstr(code));
        clear_job(job);
    }
    return code;
}

int verify_job(struct database *db, job_id id)
{
    struct stored_job job = { .id = id };
    size_t bytes = 0;
    int code = read_job(db, READ_FACTS | READ_HISTORY | READ_SPEC, &job, &bytes);

    clear_job(&job);
    return code;
}

static int run_read(struct step *step, struct database *db)
{
    struct store_read *read = (struct store_read *)step;
    size_t bytes = 0;
    int code = 0;

    if (read->is_at_hand)
        return 0;
    for (read->read_count = 0; read->read_count < read->count; read->read_count++) {
        if (read->flags & READ_PAGE && bytes > PAGE_BYTES)
            break;

        int job_code = read_job(db, read->flags, &read->jobs[read->read_count], &bytes);

        code = code ? code : job_code;
    }
    return code;
}

static void deliver_read(struct step *step, bool committed)
{
    struct store_read *read = (struct store_read *)step;

    if (read->done)
        read->done(read->arg, read->jobs, read->read_count, committed);
}

static void clear_read(struct step *step)
{
    struct store_read *read = (struct store_read *)step;

    for (size_t i = 0; i < read->count; i++)
        clear_job(&read->jobs[i]);
}

struct store_read *store_read(struct store *store, const job_id *ids, size_t count, unsigned flags,
                              read_done *done, void *arg)
{
    static const struct step_ops ops = {
        .run = run_read,
        .deliver = deliver_read,
        .clear = clear_read,
    };
    struct store_read *read = store_add_step(store, &ops, sizeof *read + count * sizeof *read->jobs,
                                             !(flags & READ_PATIENT));

    read->flags = flags;
    read->done = done;
    read->arg = arg;
    read->count = count;
    for (size_t i = 0; i < count; i++)
        read->jobs[i].id = ids[i];
    return read;
}

void store_read_to_start(struct store *store, job_id id, read_done *done, void *arg)
{
    struct store_read *read = store_read(store, &id, 1, READ_SPEC | READ_PATIENT, done, arg);
    struct stored_job *job = &read->jobs[0];
    struct problem problem;

    job->object = recent_take(store_recent(store), id);
    job->found = job->object && spec_read(&job->spec, job->object, NULL, &problem) == 0;
    read->is_at_hand = job->found;
    read->read_count = 1;
}

void store_cancel_read(struct store_read *read)
{
    if (read)
        read->done = NULL;
}
