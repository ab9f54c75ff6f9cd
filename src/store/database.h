/* The SQLite file: opening it, its format, and running statements. One thread at a time. */
#pragma once

#include "store/defaults.h"

#include <sqlite3.h>

#define DATABASE_NAME "taskpool.db"

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    sqlite3 *handle;
    char *path;
    struct prepared *prepared;
    size_t prepared_count;
    size_t prepared_capacity;

    /* The defaults last read, since the jobs of a batch tend to be read together. */
    struct stored_defaults *defaults;
};

/* Opens the store in dir, which is made if it is missing and may_create is set. One that is
 * damaged, foreign or of a newer format is refused and not written to. */
int database_open(struct database *db, const char *dir, bool may_create, struct problem *problem);

/* Call before the first commit. A failure here shows in that commit. */
void database_warm_up(struct database *db);

/* With tidy, the write-ahead log is folded into the file. Without, nothing is written. */
void database_close(struct database *db, bool tidy);

/* The size of the file and its write-ahead log. Any thread may ask. */
int64_t database_bytes(const struct database *db);

/* Words the failure whose SQLite code is given, with advice. Returns -EINVAL. */
int database_refuse(struct database *db, int code, struct problem *problem);

/* One use of a statement: bind its parameters in order, step, and read its columns in order. The
 * first failure is remembered, and makes the rest do nothing. */
struct query {
    sqlite3_stmt *statement;
    int parameter;
    int column;
    int code;
};

/* sql is prepared once and known by its address, so it must be a constant. */
struct query query_begin(struct database *db, const char *sql);

/* NULL binds NULL. Text is borrowed until the query ends. */
void bind_integer(struct query *query, int64_t value);
void bind_text(struct query *query, const char *text);
void bind_json(struct query *query, const json_t *value);

/* Moves to the next row; false at the end or on failure. */
bool query_next(struct query *query);

/* Text is borrowed until the next row, and JSON is a new reference; both are NULL for NULL. A value
 * that cannot be right marks the store as damaged. */
int64_t column_integer(struct query *query);
int64_t column_time(struct query *query); /* or duration */
int column_choice(struct query *query, int count);
const char *column_text(struct query *query);
json_t *column_json(struct query *query);

/* Each ends the query and returns an SQLite code, 0 for success. query_run steps it first. */
int query_end(struct query *query);
int query_run(struct query *query);

/* Runs a statement that has no parameters, or just one number. */
int database_run(struct database *db, const char *sql);
int database_run_with(struct database *db, const char *sql, int64_t number);
