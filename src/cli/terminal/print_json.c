/* Prints JSON in the form that suits a pipe or a terminal. */
#include "cli/terminal/print_json.h"

#include "cli/terminal/ticker.h"

#include <stdio.h>
#include <unistd.h>

static void dump(const json_t *value, bool terminal, size_t layout)
{
    /* JSON leaves the control codes above ASCII as they are, and terminals obey them. */
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | (terminal ? JSON_ENSURE_ASCII : 0);

    json_dumpf(value, stdout, flags | layout);
}

void print_json(const json_t *value)
{
    bool terminal = isatty(STDOUT_FILENO);

    ticker_clear();
    dump(value, terminal, terminal ? JSON_INDENT(2) : JSON_COMPACT);
    putchar('\n');
}

void print_json_jobs(const json_t *jobs, size_t *printed)
{
    bool terminal = isatty(STDOUT_FILENO);

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        fputs((*printed)++ ? "," : "{\"jobs\":[", stdout);
        dump(json_array_get(jobs, i), terminal, terminal ? JSON_INDENT(2) : JSON_COMPACT);
    }
}

void print_json_jobs_end(size_t printed, const json_t *next)
{
    fputs(printed ? "]" : "{\"jobs\":[]", stdout);
    if (next) {
        fputs(",\"next\":", stdout);
        dump(next, false, 0);
    }
    puts("}");
}
