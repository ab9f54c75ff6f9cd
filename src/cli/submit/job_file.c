/* Reads the jobs of a file one at a time. jansson parses each; only what lies between is ours. */
#include "cli/submit/job_file.h"

#include "base/text.h"
#include "job/job.h"

#include <errno.h>
#include <string.h>

/* Passes over white space and byte-order marks, and returns the next byte without taking it. */
static int peek(struct input *input)
{
    int byte;

    do {
        byte = input_byte(input);
    } while (byte > 0 && strchr(" \t\r\n" BYTE_ORDER_MARK, byte));
    input->item_line = input->line;
    return ungetc(byte, input->file);
}

static bool take(struct input *input, int byte)
{
    return peek(input) == byte && input_byte(input) == byte;
}

/* One byte at a time, so that jansson takes nothing that follows the job. */
static size_t feed(void *buffer, size_t size, void *data)
{
    struct job_file *file = data;
    int byte = ++file->job_bytes > REQUEST_MAX_BYTES ? EOF : input_byte(file->input);

    (void)size;
    *(char *)buffer = (char)byte;
    return byte != EOF;
}

static int parse_job(struct job_file *file, json_t **job, struct problem *problem)
{
    const size_t flags = JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    struct input *input = file->input;
    long first_line = input->line;
    json_error_t error;

    file->job_bytes = 0;
    *job = json_load_callback(feed, file, flags, &error);
    if (*job)
        return 1;
    if (file->job_bytes > REQUEST_MAX_BYTES)
        return problem_set(problem, PROBLEM_LIMIT, "a job may take at most %d MiB",
                           REQUEST_MAX_BYTES >> 20);

    input->item_line = first_line + error.line - 1;
    if (json_error_code(&error) == json_error_invalid_utf8)
        return problem_set(problem, PROBLEM_PARSE, "%s; save the file as UTF-8", error.text);
    if (input->item_line == first_line)
        return problem_set(problem, PROBLEM_PARSE, "%s", error.text);
    return problem_set(problem, PROBLEM_PARSE, "%s, in the job that begins on line %ld", error.text,
                       first_line);
}

/* Passes over the brackets and the comma, if any, that come before the next job. */
static int reach_job(struct job_file *file, struct problem *problem)
{
    struct input *input = file->input;

    if (file->in_array && take(input, ','))
        return 0;
    if (file->in_array && !take(input, ']'))
        return problem_set(problem, PROBLEM_PARSE, "expected ',' or ']' after a job");

    file->in_array = false;
    while (!file->in_array && take(input, '['))
        file->in_array = !take(input, ']');
    return 0;
}

int job_file_read(struct job_file *file, json_t **job, struct problem *problem)
{
    if (reach_job(file, problem))
        return -EINVAL;

    int byte = peek(file->input);

    if (byte == '{')
        return parse_job(file, job, problem);
    if (byte == EOF && !file->in_array)
        return 0;
    if (byte == EOF)
        return problem_set(problem, PROBLEM_PARSE, "the file ends within its array");
    if (byte == ']' && file->in_array)
        return problem_set(problem, PROBLEM_PARSE, "JSON allows no ',' before ']'");
    return problem_set(problem, PROBLEM_PARSE,
                       "expected a job: a JSON object in UTF-8, such as {\"shell\": \"date\"}");
}
