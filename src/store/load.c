/* Reads the whole store, refusing whatever a sound one could not hold. */
#include "store/load.h"

#include "base/memory.h"
#include "store/needs.h"
#include "store/step.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct load {
    struct database *db;
    const struct store_loader *loader;
    void *context;
    job_id last_id;
    int64_t job_count;
    int check_code; /* of the first job that failed store_check */

    /* Runs beside the jobs, in the same order. */
    struct query dependency_rows;
    job_id dependent; /* the job of its current row, or 0 at the end */

    /* Room for one job's arrays. */
    struct need_list needs;
    struct dependency *dependencies;
    size_t dependency_capacity;
    uint64_t *tags;
    size_t tag_capacity;
    struct grant *grants;
    size_t grant_capacity;
};

static int load_users(struct load *load)
{
    struct query query = query_begin(load->db, "SELECT uid, ifnull(name, '') FROM users");

    while (query_next(&query)) {
        uid_t uid = column_integer(&query);

        if (load->loader->user)
            load->loader->user(load->context, uid, column_text(&query));
    }
    return query_end(&query);
}

static int load_pools(struct load *load)
{
    struct query query = query_begin(load->db, "SELECT configured, settings FROM pools");

    while (query_next(&query)) {
        bool configured = column_integer(&query);
        json_t *settings = column_json(&query);
        struct pool_spec spec;
        struct problem problem;

        if (pool_spec_read(&spec, settings, &problem))
            query.code = SQLITE_CORRUPT;
        else if (load->loader->pool)
            load->loader->pool(load->context, settings, configured);
        json_decref(settings);
    }
    if (!query.code && load->loader->pools_loaded)
        load->loader->pools_loaded(load->context);
    return query_end(&query);
}

static int load_pauses(struct load *load)
{
    struct query query = query_begin(load->db, "SELECT scope, owner, ifnull(name, '') FROM pauses");

    while (query_next(&query)) {
        struct pause pause;

        pause.scope = column_choice(&query, PAUSE_QUEUE + 1);
        pause.owner = column_integer(&query);
        pause.name = pause.scope == PAUSE_ALL ? NULL : column_text(&query);
        if (load->loader->pause && !query.code)
            load->loader->pause(load->context, &pause);
    }
    return query_end(&query);
}

static void read_progress(struct query *row, struct job_progress *progress)
{
    progress->state = column_choice(row, JOB_STATE_COUNT);
    progress->priority = (int)column_integer(row);
    progress->held = column_integer(row);
    progress->cancelling = column_integer(row);
    progress->lender = column_integer(row);
    progress->attempts = column_integer(row);
    progress->retried = column_integer(row);
    progress->ticket = column_integer(row);
    progress->timer = column_choice(row, TIMER_BACKOFF + 1);
    progress->due_us = column_time(row);
    progress->since_us = column_time(row);
    progress->fault = column_integer(row);
    if (progress->priority < PRIORITY_MIN || progress->priority > PRIORITY_MAX)
        row->code = SQLITE_CORRUPT;
}

static void read_tags(struct load *load, struct query *row, struct job_terms *terms)
{
    json_t *tags = column_json(row);
    size_t count = json_array_size(tags);

    load->tags = array_reserve(load->tags, &load->tag_capacity, count, sizeof *load->tags);
    for (size_t i = 0; i < count; i++)
        load->tags[i] = label_hash(json_string_value(json_array_get(tags, i)));
    terms->tag_hashes = load->tags;
    terms->tag_count = count;
    json_decref(tags);
}

static void read_terms(struct load *load, struct query *row, struct job_terms *terms)
{
    terms->owner = column_integer(row);
    terms->kind = column_choice(row, KIND_COUNT);
    terms->mode = column_choice(row, MODE_COUNT);
    terms->parent = column_integer(row);
    terms->worker = column_text(row);
    if (!needs_parse(&load->needs, column_text(row)) ||
        (terms->kind == KIND_WORKER) != (terms->worker != NULL))
        row->code = SQLITE_CORRUPT;
    terms->needs = load->needs.items;
    terms->need_count = load->needs.count;
    terms->queue = column_text(row);
    terms->dedupe = column_text(row);
    terms->key = column_text(row);
    terms->digest = column_integer(row);
    terms->name_hash = label_hash(column_text(row));
    read_tags(load, row, terms);
    terms->retries = column_integer(row);
    terms->backoff_us = column_time(row);
    terms->max_backoff_us = column_time(row);
}

static void next_dependency(struct load *load)
{
    struct query *rows = &load->dependency_rows;

    load->dependent = query_next(rows) ? column_integer(rows) : 0;
}

static void read_dependencies(struct load *load, struct job_record *record)
{
    struct query *rows = &load->dependency_rows;
    size_t count = 0;

    for (; load->dependent && load->dependent <= record->id; next_dependency(load)) {
        struct dependency dependency = { .id = column_integer(rows) };

        dependency.any = column_integer(rows);
        if (load->dependent != record->id || dependency.id < 1 || dependency.id >= record->id)
            rows->code = SQLITE_CORRUPT;
        load->dependencies = array_reserve(load->dependencies, &load->dependency_capacity,
                                           count + 1, sizeof dependency);
        load->dependencies[count++] = dependency;
    }
    record->terms.dependencies = load->dependencies;
    record->terms.dependency_count = count;
}

/* The record borrows from the JSON that this returns. */
static json_t *read_grants(struct load *load, struct query *row, struct job_record *record)
{
    json_t *grants = column_json(row);
    const char *pool;
    json_t *values;

    json_object_foreach(grants, pool, values) {
        load->grants =
            array_reserve(load->grants, &load->grant_capacity,
                          record->grant_count + json_array_size(values), sizeof *load->grants);
        for (size_t i = 0; i < json_array_size(values); i++) {
            const char *value = json_string_value(json_array_get(values, i));

            if (!value)
                row->code = SQLITE_CORRUPT;
            load->grants[record->grant_count++] = (struct grant){ pool, value };
        }
    }
    record->grants = load->grants;
    return grants;
}

static void load_job(struct load *load, struct query *row)
{
    struct job_record record = { .id = column_integer(row) };
    json_t *grants = NULL;
    const char *token = NULL;

    read_progress(row, &record.progress);
    read_terms(load, row, &record.terms);
    read_dependencies(load, &record);
    record.started_us = column_time(row);
    if (record.progress.state == JOB_RUNNING) {
        grants = read_grants(load, row, &record);
        token = column_text(row);
        if (!token)
            row->code = SQLITE_CORRUPT;
    }
    if (record.id <= load->last_id || record.id > INT64_MAX)
        row->code = SQLITE_CORRUPT;
    if (!row->code)
        row->code = load->dependency_rows.code;
    if (!row->code && load->loader->job)
        load->loader->job(load->context, &record, token);
    load->last_id = record.id;
    load->job_count++;
    json_decref(grants);
}

static int load_jobs(struct load *load)
{
    struct query rows = query_begin(
        load->db, "SELECT id, state, priority, held, cancelling, lender, attempts, retried,"
                  " ticket, timer, due, since, fault, owner, kind, mode, parent, worker, needs,"
                  " queue, dedupe, key, digest, name, tags, retries, backoff, max_backoff,"
                  " started, grants, token FROM jobs ORDER BY id");

    load->dependency_rows =
        query_begin(load->db, "SELECT job, other, any_end FROM dependencies ORDER BY job");
    next_dependency(load);
    while (query_next(&rows))
        load_job(load, &rows);

    int dependency_code = query_end(&load->dependency_rows);
    int code = query_end(&rows);

    return code ? code : dependency_code;
}

static int load_last_id(struct load *load)
{
    struct query query = query_begin(load->db, "SELECT last_id FROM removed");

    if (query_next(&query)) {
        job_id removed = column_integer(&query);

        if (removed > load->last_id)
            load->last_id = removed;
    } else if (!query.code) {
        query.code = SQLITE_CORRUPT;
    }
    return query_end(&query);
}

static int load_all(struct load *load)
{
    static int (*const parts[])(struct load *) = {
        load_users, load_pools, load_pauses, load_jobs, load_last_id,
    };
    int code = 0;

    for (size_t i = 0; i < ARRAY_LEN(parts) && !code; i++)
        code = parts[i](load);
    needs_clear(&load->needs);
    free(load->dependencies);
    free(load->tags);
    free(load->grants);
    return code;
}

int store_load(struct store *store, const struct store_loader *loader, void *context,
               job_id *last_id, struct problem *problem)
{
    struct load load = { .db = store_database(store), .loader = loader, .context = context };
    int code = load_all(&load);

    if (code)
        return database_refuse(load.db, code, problem);
    *last_id = load.last_id;
    return 0;
}

static int check_pages(struct database *db)
{
    struct query query = query_begin(db, "PRAGMA integrity_check(1)");

    if (query_next(&query) && strcmp(column_text(&query), "ok") != 0)
        query.code = SQLITE_CORRUPT;
    return query_end(&query);
}

static void check_job(void *context, const struct job_record *record, const char *token)
{
    struct load *load = context;

    (void)token;
    if (!load->check_code)
        load->check_code = verify_job(load->db, record->id);
}

int store_check(const char *dir, int64_t *job_count, struct problem *problem)
{
    static const struct store_loader loader = { .job = check_job };
    struct database db;
    struct load load = { .db = &db, .loader = &loader, .context = &load };

    if (database_open(&db, dir, false, problem))
        return -EINVAL;

    /* One transaction, so that a running daemon's commits do not show. */
    int code = database_run(&db, "BEGIN");

    if (!code)
        code = check_pages(&db);
    if (!code)
        code = load_all(&load);
    if (!code)
        code = load.check_code;

    int err = code ? database_refuse(&db, code, problem) : 0;

    *job_count = load.job_count;
    database_close(&db, false);
    return err;
}
