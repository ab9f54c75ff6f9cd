/* Opens the SQLite file, and makes or checks its format. */
#include "store/database.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define APPLICATION_ID 1953525612 /* "tpol" */
#define FORMAT_VERSION 1

/* SQLite begins the log again after a thousand pages. */
#define USUAL_LOG_BYTES (4 << 20)

#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

/* Times are microseconds on the wall clock. 0 stands for an absent id or time. */
/* clang-format off */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE jobs (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  -- What changes: struct job_progress.\n"
    "  state INTEGER, priority INTEGER, held INTEGER, cancelling INTEGER, lender INTEGER,\n"
    "  attempts INTEGER, retried INTEGER, ticket INTEGER, timer INTEGER, due INTEGER,\n"
    "  since INTEGER, fault INTEGER,\n"
    "  -- What does not: struct job_terms. needs is POOL=UNITS,... and tags is JSON.\n"
    "  owner INTEGER, kind INTEGER, mode INTEGER, parent INTEGER, worker TEXT, needs TEXT,\n"
    "  queue TEXT, dedupe TEXT, key TEXT, digest INTEGER, name TEXT, tags TEXT,\n"
    "  retries INTEGER, backoff INTEGER, max_backoff INTEGER,\n"
    "  -- The running or last attempt. grants and outcome are JSON.\n"
    "  started INTEGER, finished INTEGER, grants TEXT, token TEXT, outcome TEXT,\n"
    "  -- The job as submitted. spec is JSON, or NULL if it is in large_specs.\n"
    "  submitted INTEGER, summary TEXT, defaults INTEGER, spec TEXT\n"
    ") STRICT;"
    "CREATE TABLE large_specs (job INTEGER PRIMARY KEY, spec TEXT) STRICT;"
    "CREATE TABLE defaults (\n"
    "  id INTEGER PRIMARY KEY, -- that of the first job of the batch\n"
    "  spec TEXT\n"
    ") STRICT;"
    "CREATE TABLE attempts ( -- those before a job's last\n"
    "  job INTEGER, attempt INTEGER, started INTEGER, finished INTEGER, grants TEXT,\n"
    "  outcome TEXT, PRIMARY KEY (job, attempt)\n"
    ") STRICT, WITHOUT ROWID;"
    "CREATE TABLE dependencies ( -- struct dependency\n"
    "  job INTEGER, other INTEGER, any_end INTEGER, PRIMARY KEY (job, other, any_end)\n"
    ") STRICT, WITHOUT ROWID;"
    "CREATE TABLE pools (name TEXT PRIMARY KEY, settings TEXT, configured INTEGER)"
    " STRICT, WITHOUT ROWID;"
    "CREATE TABLE pauses (scope INTEGER, owner INTEGER, name TEXT,"
    " PRIMARY KEY (scope, owner, name)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE users (uid INTEGER PRIMARY KEY, name TEXT) STRICT;"
    "CREATE TABLE removed (last_id INTEGER) STRICT;"
    "INSERT INTO removed VALUES (0);"
    "PRAGMA application_id = " TEXT_OF(APPLICATION_ID) ";"
    "PRAGMA user_version = " TEXT_OF(FORMAT_VERSION) ";"
    "COMMIT;";
/* clang-format on */

static const char settings[] = "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA journal_size_limit = 16777216;"
                               "PRAGMA temp_store = MEMORY;";

/* The write-ahead log, or NULL if it is not open. */
static sqlite3_file *log_of(struct database *db)
{
    sqlite3_file *log = NULL;

    sqlite3_file_control(db->handle, NULL, SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return log && log->pMethods ? log : NULL;
}

/* The errno behind an I/O error, or 0. SQLite does not pass on that of a failed COMMIT. */
static int cause_of(struct database *db, int code)
{
    sqlite3_file *log = log_of(db);
    int cause = 0;

    if (log && (code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_FSYNC))
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(db->handle);
}

int database_refuse(struct database *db, int code, struct problem *problem)
{
    int primary = code & 0xFF;

    if (primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB || primary == SQLITE_ERROR)
        return problem_set(problem, PROBLEM_STORAGE,
                           "the store %s is damaged (%s) and has been left as it is; restore it "
                           "from a backup, or move it and logs/ aside to start with no jobs",
                           db->path, sqlite3_errstr(code));

    int cause = primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN ? cause_of(db, code) : 0;

    return problem_set(problem, PROBLEM_STORAGE, "cannot use the store %s: %s", db->path,
                       cause ? strerror(cause) : sqlite3_errstr(code));
}

/* Sets *empty for a file with nothing in it yet, as a crash during the first start can leave. */
static int check_format(struct database *db, bool *empty, struct problem *problem)
{
    struct query query = query_begin(db, "SELECT application_id, user_version,"
                                         " (SELECT count(*) FROM sqlite_schema)"
                                         " FROM pragma_application_id, pragma_user_version");

    query_next(&query);

    int64_t application = column_integer(&query);
    int64_t version = column_integer(&query);
    int64_t tables = column_integer(&query);
    int code = query_end(&query);

    if (code)
        return database_refuse(db, code, problem);
    *empty = application == 0 && version == 0 && tables == 0;
    if (*empty)
        return 0;
    if (application != APPLICATION_ID || version < 1)
        return problem_set(problem, PROBLEM_STORAGE,
                           "%s is not a taskpoold store; choose another state directory", db->path);
    if (version > FORMAT_VERSION)
        return problem_set(problem, PROBLEM_STORAGE,
                           "the store %s has format %lld, and this taskpoold reads up to format "
                           "%d; it has been left as it is: install a newer taskpoold",
                           db->path, (long long)version, FORMAT_VERSION);
    return 0;
}

static int prepare_file(struct database *db, bool may_create, struct problem *problem)
{
    bool empty = false;

    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_busy_timeout(db->handle, 2000);
    if (check_format(db, &empty, problem))
        return -EINVAL;
    if (!may_create)
        return empty ? problem_set(problem, PROBLEM_STORAGE, "the store %s is empty", db->path) : 0;

    int code = sqlite3_exec(db->handle, settings, NULL, NULL, NULL);

    if (!code && empty)
        code = sqlite3_exec(db->handle, schema, NULL, NULL, NULL);
    return code ? database_refuse(db, code, problem) : 0;
}

int database_open(struct database *db, const char *dir, bool may_create, struct problem *problem)
{
    int flags = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE |
                (may_create ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY);

    /* Otherwise every allocation takes a lock. It has no effect after the first open. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

    *db = (struct database){ .path = xasprintf("%s/" DATABASE_NAME, dir) };

    int code = sqlite3_open_v2(db->path, &db->handle, flags, NULL);
    int err = code ? database_refuse(db, code, problem) : prepare_file(db, may_create, problem);

    if (err)
        database_close(db, false);
    return err;
}

/* Syncing takes about twice as long while a file grows. SQLite takes zeros for the log's end. */
static void grow_log(sqlite3_file *log)
{
    static const char zeros[4096];
    sqlite3_int64 size = 0;
    int code = log->pMethods->xFileSize(log, &size);

    for (; !code && size < USUAL_LOG_BYTES; size += sizeof zeros)
        code = log->pMethods->xWrite(log, zeros, sizeof zeros, size);
    log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
}

void database_warm_up(struct database *db)
{
    /* A daemon that was killed may have written a commit and never synced it. That has been loaded
     * with the rest, and is about to be reported. A checkpoint begins by syncing the log. */
    sqlite3_wal_checkpoint(db->handle, NULL);
    if (log_of(db))
        grow_log(log_of(db));
}

void database_close(struct database *db, bool tidy)
{
    for (size_t i = 0; i < db->prepared_count; i++)
        sqlite3_finalize(db->prepared[i].statement);
    if (tidy)
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_close(db->handle);
    defaults_unref(db->defaults);
    free(db->prepared);
    free(db->path);
}

static int64_t size_of(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 ? file.st_size : 0;
}

int64_t database_bytes(const struct database *db)
{
    char *log_path = xasprintf("%s-wal", db->path);
    int64_t bytes = size_of(db->path) + size_of(log_path);

    free(log_path);
    return bytes;
}
