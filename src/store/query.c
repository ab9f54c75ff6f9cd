/* Runs SQL statements. Users' text reaches them only as bound parameters. */
#include "store/database.h"

#include "base/memory.h"

#include <stdlib.h>

/* Beyond the year 9999, and small enough to do sums with. */
#define TIME_MAX_US (INT64_C(1) << 58)

struct query query_begin(struct database *db, const char *sql)
{
    struct query query = { 0 };

    for (size_t i = 0; i < db->prepared_count; i++) {
        if (db->prepared[i].sql == sql)
            return (struct query){ .statement = db->prepared[i].statement };
    }

    query.code =
        sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &query.statement, NULL);
    if (query.code)
        return query;
    db->prepared = array_reserve(db->prepared, &db->prepared_capacity, db->prepared_count + 1,
                                 sizeof *db->prepared);
    db->prepared[db->prepared_count++] = (struct prepared){ sql, query.statement };
    return query;
}

void bind_integer(struct query *query, int64_t value)
{
    if (!query->code)
        query->code = sqlite3_bind_int64(query->statement, ++query->parameter, value);
}

void bind_text(struct query *query, const char *text)
{
    if (!query->code)
        query->code =
            sqlite3_bind_text(query->statement, ++query->parameter, text, -1, SQLITE_STATIC);
}

void bind_json(struct query *query, const json_t *value)
{
    if (query->code)
        return;

    char *text = value ? must(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)) : NULL;

    query->code = sqlite3_bind_text(query->statement, ++query->parameter, text, -1, free);
}

bool query_next(struct query *query)
{
    if (query->code)
        return false;

    int code = sqlite3_step(query->statement);

    query->column = 0;
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        query->code = code;
    return code == SQLITE_ROW;
}

int64_t column_integer(struct query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

static int64_t column_within(struct query *query, int64_t min, int64_t max)
{
    int64_t value = column_integer(query);

    if (value >= min && value <= max)
        return value;
    query->code = SQLITE_CORRUPT;
    return 0;
}

int64_t column_time(struct query *query)
{
    return column_within(query, -TIME_MAX_US, TIME_MAX_US);
}

int column_choice(struct query *query, int count)
{
    return (int)column_within(query, 0, count - 1);
}

const char *column_text(struct query *query)
{
    return (const char *)sqlite3_column_text(query->statement, query->column++);
}

json_t *column_json(struct query *query)
{
    const char *text = column_text(query);

    if (!text)
        return NULL;

    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

    if (!value)
        query->code = SQLITE_CORRUPT;
    return value;
}

int query_end(struct query *query)
{
    sqlite3_reset(query->statement);
    return query->code;
}

int query_run(struct query *query)
{
    query_next(query);
    return query_end(query);
}

int database_run(struct database *db, const char *sql)
{
    struct query query = query_begin(db, sql);

    return query_run(&query);
}

int database_run_with(struct database *db, const char *sql, int64_t number)
{
    struct query query = query_begin(db, sql);

    bind_integer(&query, number);
    return query_run(&query);
}
