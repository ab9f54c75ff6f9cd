/* What --json prints on standard output. */
#pragma once

#include <jansson.h>

/* As json_dumps, but 0.1 is not 0.10000000000000001 unless some number needs that many digits.
 * The caller frees it. */
char *json_text(const json_t *value, size_t flags);

/* One line, or indented on a terminal. */
void print_json(const json_t *value);

/* Prints {"jobs": [...], "next": ...} a part at a time, counting the items in *printed, which
 * starts at 0. next may be NULL, to leave that member out. */
void print_json_jobs(const json_t *jobs, size_t *printed);
void print_json_jobs_end(size_t printed, const json_t *next);
