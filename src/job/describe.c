/* What a job does, in brief: as a line for people, and as a hash for idempotency keys. */
#include "job/spec.h"

#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "job/bytes.h"

#include <stdlib.h>
#include <string.h>

#define SUMMARY_MAX_BYTES 200
#define HEAD_BYTES (SUMMARY_MAX_BYTES + 1) /* enough to see that there is more */

static const char *http_method(const struct http_spec *http)
{
    if (http->method)
        return http->method;
    return http->body ? "POST" : "GET";
}

/* Both forms of the same bytes hash alike. */
static uint64_t digest_bytes(const json_t *value)
{
    size_t size = 0;
    char *data = bytes_from_json(value, &size);
    uint64_t hash = hash_bytes(0, data, size);

    free(data);
    return hash;
}

static uint64_t digest_arguments(const json_t *argv)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < json_array_size(argv); i++)
        hash = hash_number(hash + digest_bytes(json_array_get(argv, i)));
    return hash;
}

static uint64_t digest_text(uint64_t hash, const char *text)
{
    return hash_text(hash, text ? text : "");
}

static uint64_t digest_json(const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    uint64_t hash = digest_text(0, text);

    free(text);
    return hash;
}

/* The parts of a digest that can be large. */
static const struct part {
    size_t offset;
    uint64_t (*digest)(const json_t *value);
} parts[DIGEST_PART_COUNT] = {
    { offsetof(struct job_spec, argv), digest_arguments },
    { offsetof(struct job_spec, shell), digest_bytes },
    { offsetof(struct job_spec, input), digest_bytes },
    { offsetof(struct job_spec, http.headers), digest_json },
    { offsetof(struct job_spec, http.body), digest_bytes },
    { offsetof(struct job_spec, args), digest_json },
};

static const json_t *value_of(const struct job_spec *spec, const struct part *part)
{
    return *(json_t *const *)((const char *)spec + part->offset);
}

static uint64_t digest_part(const struct job_spec *spec, size_t index, struct digest_memo *memo)
{
    const struct part *part = &parts[index];
    const json_t *value = value_of(spec, part);

    if (!memo || value != value_of(memo->defaults, part))
        return part->digest(value);
    if (!memo->parts[index])
        memo->parts[index] = part->digest(value);
    return memo->parts[index];
}

uint64_t spec_digest(const struct job_spec *spec, struct digest_memo *memo)
{
    uint64_t hash = hash_number(spec->kind);

    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        hash = hash_number(hash + digest_part(spec, i, memo));
    hash = digest_text(hash, spec->http.url);
    hash = digest_text(hash, http_method(&spec->http));
    hash = digest_text(hash, spec->handler);
    return digest_text(hash, spec->worker);
}

struct line {
    char text[SUMMARY_MAX_BYTES + sizeof "..."];
    size_t length;
    bool cut;
};

static void add_part(struct line *line, const char *text, size_t length)
{
    if (length > SUMMARY_MAX_BYTES - line->length) {
        length = SUMMARY_MAX_BYTES - line->length;
        line->cut = true;
    }
    memcpy(line->text + line->length, text, length);
    line->length += length;
}

static void add(struct line *line, const char *text)
{
    add_part(line, text, strlen(text));
}

/* Quotes as a shell would need, so that the reader sees where each argument ends. */
static void add_argument(struct line *line, const char *argument)
{
    if (argument[0] && !strpbrk(argument, " \t\n'\"\\$&|;<>()*?`")) {
        add(line, argument);
        return;
    }
    add(line, "'");
    for (const char *c = argument; *c && !line->cut; c++) {
        if (*c == '\'')
            add(line, "'\\''");
        else
            add_part(line, c, 1);
    }
    add(line, "'");
}

static void add_command(struct line *line, const struct job_spec *spec)
{
    if (spec->shell) {
        char *script = bytes_head(spec->shell, HEAD_BYTES);

        add(line, script);
        free(script);
    }
    for (size_t i = 0; i < json_array_size(spec->argv) && !line->cut; i++) {
        char *argument = bytes_head(json_array_get(spec->argv, i), HEAD_BYTES);

        add(line, i ? " " : "");
        add_argument(line, argument);
        free(argument);
    }
}

static void add_request(struct line *line, const struct http_spec *http)
{
    const char *authority = http->url + strcspn(http->url, ":");

    if (*authority)
        authority += 1 + strspn(authority + 1, "/");

    const char *credentials_end = memrchr(authority, '@', strcspn(authority, "/?#"));

    add(line, http_method(http));
    add(line, " ");
    add_part(line, http->url, authority - http->url);
    add(line, credentials_end ? credentials_end + 1 : authority);
}

json_t *spec_summary(const struct job_spec *spec)
{
    struct line line = { 0 };

    if (spec->kind == KIND_COMMAND)
        add_command(&line, spec);
    else if (spec->kind == KIND_HTTP)
        add_request(&line, &spec->http);
    else
        add(&line, spec->handler ? spec->handler : spec->worker);

    if (line.cut) {
        line.length -= text_partial_tail(line.text, line.length);
        memcpy(line.text + line.length, "...", sizeof "...");
    }
    return text_to_json(line.text);
}
