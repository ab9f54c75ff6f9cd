/* taskpool log: the output of jobs, so far or as it comes. */
#include "base/memory.h"
#include "base/paths.h"
#include "cli/args/selection.h"
#include "cli/client/reply.h"
#include "cli/terminal/say.h"
#include "cli/view/describe.h"
#include "cli/view/follow.h"
#include "job/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Well within what one call returns. */
#define WINDOW_BYTES (128 << 10)

/* One attempt of one job, and where its streams go. */
struct reading {
    struct invocation *invocation;
    struct follow follow;
};

static json_t *read_on(struct reading *reading, const struct output *output)
{
    const struct follow *follow = &reading->follow;

    return client_insist(&reading->invocation->client, "log",
                         output_params(output, follow->id, follow->attempt));
}

static json_int_t size_of_log(struct reading *reading, struct output output)
{
    output.offset = -1;

    json_auto_t *result = read_on(reading, &output);
    return int_at(result, "size");
}

/* The offset at which the last lines of a log begin. */
static json_int_t find_tail(struct reading *reading, struct output output, json_int_t lines)
{
    json_int_t size = size_of_log(reading, output);

    if (lines == 0)
        return size;

    /* A newline at the very end begins no line. */
    for (json_int_t end = size - 1; end > 0; end = output.offset) {
        output.offset = MAX(end - WINDOW_BYTES, 0);

        json_auto_t *result = read_on(reading, &output);
        size_t length = 0;
        char *data = bytes_from_json(json_object_get(result, "data"), &length);

        length = MIN(length, (size_t)(end - output.offset));
        for (; length > 0; length--) {
            if (data[length - 1] == '\n')
                lines--;
            if (lines == 0)
                break;
        }
        free(data);
        if (lines == 0)
            return output.offset + (json_int_t)length;
    }
    return 0;
}

/* Copies what there is now: a job may write faster than we read. */
static void copy_log(struct reading *reading, struct output *output)
{
    json_int_t size = -1;
    json_int_t before;

    do {
        json_auto_t *result = read_on(reading, output);

        if (size < 0)
            size = int_at(result, "size");
        before = output->offset;
        output_write(output, reading->follow.id, result);
    } while (output->offset > before && output->offset < size);
    output_end(output);
}

static FILE *create_file(const struct reading *reading, enum stream stream)
{
    const char *dir = text_at(reading->invocation->options, "output-dir");
    char *path = xasprintf("%s/%lld.%s", dir, reading->follow.id, stream_names[stream]);
    int err = path_make_dirs(dir, 0777);

    if (err)
        fail("cannot make %s: %s", dir, strerror(-err));

    FILE *file = fopen(path, "we");
    if (!file)
        fail("cannot write %s: %s", path, strerror(errno));
    free(path);
    return file;
}

static struct output open_output(struct reading *reading, enum stream stream)
{
    const json_t *options = reading->invocation->options;
    bool is_chosen = text_is(options, "stream", stream_names[stream]);
    bool is_main = is_chosen || stream == STREAM_STDOUT;
    struct output output = { .stream = stream };

    if (has_member(options, "stream") && !is_chosen)
        return output;
    if (!has_member(options, "output-dir")) {
        output = output_to(is_main || reading->invocation->json ? stdout : stderr, stream);
        output.json = reading->invocation->json;
    } else if (is_main || size_of_log(reading, output) > 0) {
        output = output_to(create_file(reading, stream), stream);
    }
    return output;
}

static void print_heading(const json_t *job)
{
    struct screen screen = screen_of(stderr);
    char *title = title_of(job);

    fflush(stdout);
    screen_line(&screen, STYLE_BOLD, "==> %s <==", title);
    free(title);
}

static void show_attempt(struct reading *reading, bool has_begun)
{
    const json_t *options = reading->invocation->options;
    struct output *outputs = reading->follow.outputs;

    for (int i = 0; i < STREAM_COUNT; i++) {
        outputs[i] = open_output(reading, i);
        if (outputs[i].file && has_begun && has_member(options, "tail"))
            outputs[i].offset = find_tail(reading, outputs[i], int_at(options, "tail"));
    }
    if (bool_at(options, "follow")) {
        json_decref(follow_job(&reading->invocation->client, &reading->follow));
        return;
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (outputs[i].file)
            copy_log(reading, &outputs[i]);
        if (outputs[i].file && has_member(options, "output-dir") && fclose(outputs[i].file) != 0)
            fail("cannot write the output of job %lld: %s", reading->follow.id, strerror(errno));
    }
}

static void show_log(struct invocation *invocation, json_t *id, bool heading)
{
    const json_t *options = invocation->options;
    json_auto_t *job = client_insist(&invocation->client, "get", json_pack("{sO}", "id", id));
    bool follows = bool_at(options, "follow") && !job_state_is_ended(state_of(job));
    json_int_t attempts = int_at(job, "attempts");
    json_int_t last = follows ? attempt_to_follow(job) : attempts;
    json_int_t chosen = int_at(options, "attempt");
    struct reading reading = {
        .invocation = invocation,
        .follow = {
            .id = json_integer_value(id),
            .attempt = chosen ? chosen : last,
            .one_attempt = chosen != 0,
            .deadline_us = NEVER,
        },
    };

    if (!has_member(job, "attempts"))
        fail("job %lld is %s's, so its output is not yours to see", reading.follow.id,
             text_at(job, "user"));
    if (chosen > last)
        fail("job %lld has made %lld attempt%s", reading.follow.id, attempts, plural(attempts));
    if (heading)
        print_heading(job);
    if (last == 0) {
        char *sentence = sentence_of(job);

        say("no output: %s", sentence);
        free(sentence);
        return;
    }
    show_attempt(&reading, reading.follow.attempt <= attempts);
    if (bool_at(job, "truncated") && !chosen)
        say("some of the output of job %lld was not kept", reading.follow.id);
}

static int show_logs(struct invocation *invocation)
{
    const json_t *options = invocation->options;
    bool to_files = has_member(options, "output-dir");

    if (to_files && (bool_at(options, "follow") || invocation->json))
        fail_usage("--output-dir goes with neither --follow nor --json");

    json_auto_t *ids = selected_ids(invocation);
    bool headings = json_array_size(ids) > 1 && !to_files && !invocation->json;

    for (size_t i = 0; i < json_array_size(ids); i++)
        show_log(invocation, json_array_get(ids, i), headings);
    return EXIT_SUCCESS;
}

static const struct flag flags[] = {
    { "follow", .letter = 'f', .help = "Wait for the job, and show its output as it comes" },
    { "tail", "N", &type_count, .letter = 'n', .help = "Only the last N lines of each stream" },
    { "attempt", "N", &type_id, .help = "Of this attempt, not the last" },
    { "stream", "STREAM", &type_stream, .help = "Only stdout or stderr, on standard output" },
    { "output-dir", "DIR", &type_path, .help = "Save it as DIR/ID.stdout and DIR/ID.stderr" },
};

static const struct flag_group log_flags = FLAG_GROUP("Flags", flags);

const struct verb verb_log = {
    .name = "log",
    .usage = "[ID...] [FLAG...]",
    .summary = "Show the output of jobs",
    .about = "With no job chosen, it shows your last.",
    .examples = "taskpool log -f 41\n"
                "taskpool log --tail 20 --state failed\n"
                "taskpool log --tag pages --output-dir pages",
    .operands = OPERANDS_IDS,
    .groups = { &log_flags, &selector_flags },
    .run = show_logs,
};
