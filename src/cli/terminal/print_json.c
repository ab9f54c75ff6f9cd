/* Prints JSON in the form that suits a pipe or a terminal. */
#include "cli/terminal/print_json.h"

#include "base/memory.h"
#include "cli/terminal/ticker.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char *json_text(const json_t *value, size_t flags)
{
    char *text = must(json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    json_auto_t *read_back = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

    if (json_equal(read_back, value))
        return text;
    free(text);
    return must(json_dumps(value, flags | JSON_ENCODE_ANY));
}

static void dump(const json_t *value, bool terminal)
{
    /* JSON leaves the control codes above ASCII as they are, and terminals obey them. */
    char *text = json_text(value, terminal ? JSON_ENSURE_ASCII | JSON_INDENT(2) : JSON_COMPACT);

    fputs(text, stdout);
    free(text);
}

void print_json(const json_t *value)
{
    bool terminal = isatty(STDOUT_FILENO);

    ticker_clear();
    dump(value, terminal);
    putchar('\n');
}

void print_json_jobs(const json_t *jobs, size_t *printed)
{
    bool terminal = isatty(STDOUT_FILENO);

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        fputs((*printed)++ ? "," : "{\"jobs\":[", stdout);
        dump(json_array_get(jobs, i), terminal);
    }
}

void print_json_jobs_end(size_t printed, const json_t *next)
{
    fputs(printed ? "]" : "{\"jobs\":[]", stdout);
    if (next) {
        fputs(",\"next\":", stdout);
        dump(next, false);
    }
    puts("}");
}
