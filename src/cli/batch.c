/* Submits any number of jobs from one input, a part at a time. Each part is all or none. */
#include "cli/batch.h"

#include "base/memory.h"
#include "cli/interrupt.h"
#include "cli/name_book.h"
#include "cli/reply.h"
#include "cli/report.h"
#include "job/spec.h"

#include <stdlib.h>
#include <unistd.h>

/* The rest of a request is its envelope. */
#define PARAMS_MAX_BYTES (REQUEST_MAX_BYTES - 256)
#define CLOSING "]}"

struct batch {
    struct invocation *invocation;
    struct input *input;

    /* The part being gathered. */
    char *params; /* as text, which is far smaller than jansson's values */
    size_t size, opening_size;
    size_t count;
    long lines[BATCH_MAX_JOBS];
    json_t *names; /* for each name, the index of its job, or NAME_AMBIGUOUS */

    /* The parts already submitted. */
    size_t submitted;
    long last_line;
    struct name_book book;
};

struct batch *batch_new(struct invocation *invocation, struct input *input, const json_t *defaults)
{
    struct batch *batch = xcalloc(1, sizeof *batch);
    char *text = must(json_dumps(defaults, JSON_COMPACT));

    if (strlen(text) > PARAMS_MAX_BYTES / 2)
        fail("what the jobs share may take at most %d MiB", REQUEST_MAX_BYTES >> 21);
    batch->invocation = invocation;
    batch->input = input;
    batch->names = json_object();
    batch->params = xmalloc(REQUEST_MAX_BYTES);
    batch->size = batch->opening_size = sprintf(batch->params, "{\"defaults\":%s,\"jobs\":[", text);
    free(text);
    return batch;
}

static void end_output(const struct batch *batch)
{
    if (batch->invocation->json)
        print_json_jobs_end(batch->submitted, NULL);
}

static void say_what_was_submitted(const struct batch *batch)
{
    end_output(batch);
    if (batch->submitted)
        say("the first %zu jobs, up to the one on line %ld, were submitted; no later one was",
            batch->submitted, batch->last_line);
    else
        say("no job was submitted");
}

void batch_fail(struct batch *batch, long line, const char *message)
{
    if (line)
        say("%s:%ld: %s", batch->input->name, line, message);
    else
        say("%s: %s", batch->input->name, message);
    say_what_was_submitted(batch);
    _exit(EXIT_FAILURE);
}

/* A job's index in a part means nothing to the user, who is told its line. */
static const char *without_index(const char *message, size_t index)
{
    char prefix[sizeof "jobs[18446744073709551615]: "];
    int length = snprintf(prefix, sizeof prefix, "jobs[%zu]: ", index);

    return strncmp(message, prefix, length) == 0 ? message + length : message;
}

static noreturn void fail_refused(struct batch *batch)
{
    const struct client *client = &batch->invocation->client;
    const json_t *data = json_object_get(client->error, "data");
    size_t index = has_member(data, "index") ? (size_t)int_at(data, "index") : batch->count;

    if (!client_is_in_doubt(client))
        batch_fail(batch, index < batch->count ? batch->lines[index] : 0,
                   without_index(client_error(client), index));

    say("%s", client_error(client));
    end_output(batch);
    say("%s: of the jobs from line %ld to line %ld, either all or none were kept",
        batch->input->name, batch->lines[0], batch->lines[batch->count - 1]);
    fail("the %zu before them were submitted, and no later one was", batch->submitted);
}

static void print_ids(struct batch *batch, const json_t *jobs)
{
    if (batch->invocation->json) {
        print_json_jobs(jobs, &batch->submitted);
        return;
    }
    for (size_t i = 0; i < json_array_size(jobs); i++, batch->submitted++)
        printf("%lld\n", int_at(json_array_get(jobs, i), "id"));
}

/* Returns the ids of the part, once it has printed them: a signal must not come between. */
static json_t *submit_part(struct batch *batch)
{
    struct client *client = &batch->invocation->client;

    memcpy(batch->params + batch->size, CLOSING, sizeof CLOSING);
    json_int_t request = client_send_text(client, "submit_many", batch->params);

    interrupt_catch();
    json_auto_t *result = client_await(client, request);
    if (!result)
        fail_refused(batch);

    json_t *jobs = json_object_get(result, "jobs");
    print_ids(batch, jobs);
    batch->last_line = batch->lines[batch->count - 1];
    if (fflush(stdout) != 0 && !interrupt_signal())
        batch_fail(batch, 0, "cannot write the ids of its jobs");
    if (interrupt_signal())
        say_what_was_submitted(batch);
    interrupt_release();
    return json_incref(jobs);
}

static void start_next_part(struct batch *batch)
{
    json_auto_t *jobs = submit_part(batch);
    const char *name;
    json_t *index;

    json_object_foreach(batch->names, name, index) {
        const json_t *job = json_array_get(jobs, json_integer_value(index));
        int err = name_book_add(&batch->book, name, job ? int_at(job, "id") : NAME_AMBIGUOUS);

        if (err)
            batch_fail(batch, 0, xasprintf("cannot keep its names in /tmp: %s", strerror(-err)));
    }
    json_object_clear(batch->names);
    batch->size = batch->opening_size;
    batch->count = 0;
}

/* The daemon knows only the names of the present part, so those of earlier ones become ids. */
static void resolve_names(struct batch *batch, json_t *job, const char *member)
{
    if (!batch->submitted || !has_member(job, member))
        return;

    const json_t *list = json_object_get(job, member);
    json_t *resolved = json_array();

    for (size_t i = 0; i < dependency_count(list); i++) {
        const json_t *item = dependency_at(list, i);
        const char *name = json_string_value(item);
        json_int_t id = name ? name_book_find(&batch->book, name) : 0;

        if (id == NAME_AMBIGUOUS || (id && json_object_get(batch->names, name)))
            batch_fail(batch, batch->input->item_line,
                       xasprintf("several earlier jobs are called \"%s\"", name));
        json_array_append_new(resolved, id ? json_integer(id) : json_deep_copy(item));
    }
    json_object_set_new(job, member, resolved);
}

static void note_name(struct batch *batch, const char *name)
{
    json_int_t index = json_object_get(batch->names, name) ? NAME_AMBIGUOUS : (int)batch->count;

    json_object_set_new(batch->names, name, json_integer(index));
}

/* Returns false if the part has no room for it. */
static bool gather(struct batch *batch, json_t *job)
{
    size_t start = batch->size + (batch->count > 0);

    if (batch->count == BATCH_MAX_JOBS || start >= PARAMS_MAX_BYTES)
        return false;
    resolve_names(batch, job, "after");
    resolve_names(batch, job, "after_any");

    size_t room = PARAMS_MAX_BYTES - start;
    size_t size = json_dumpb(job, batch->params + start, room, JSON_COMPACT);
    if (size > room)
        return false;

    if (batch->count > 0)
        batch->params[batch->size] = ',';
    batch->size = start + size;
    if (has_member(job, "name"))
        note_name(batch, text_at(job, "name"));
    batch->lines[batch->count++] = batch->input->item_line;
    return true;
}

void batch_add(struct batch *batch, json_t *job)
{
    while (!gather(batch, job)) {
        if (batch->count == 0)
            batch_fail(batch, batch->input->item_line, "the job is too large for a request");
        start_next_part(batch);
    }
}

void batch_finish(struct batch *batch)
{
    if (batch->count)
        json_decref(submit_part(batch));
    else
        say("%s holds no jobs", batch->input->name);
    end_output(batch);

    name_book_close(&batch->book);
    json_decref(batch->names);
    free(batch->params);
    free(batch);
}
