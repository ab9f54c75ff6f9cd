/* What a job does, in brief: as a line for people, and as a hash for idempotency keys. */
#include "job/spec.h"

#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "job/bytes.h"

#include <stdlib.h>
#include <string.h>

#define SUMMARY_MAX_BYTES 200

static const char *http_method(const struct http_spec *http)
{
    if (http->method)
        return http->method;
    return http->body ? "POST" : "GET";
}

/* Both forms of the same bytes hash alike. */
static uint64_t digest_bytes(uint64_t hash, const json_t *value)
{
    size_t size = 0;
    char *data = bytes_from_json(value, &size);

    hash = hash_bytes(hash, data, size);
    free(data);
    return hash;
}

static uint64_t digest_text(uint64_t hash, const char *text)
{
    return hash_text(hash, text ? text : "");
}

static uint64_t digest_json(uint64_t hash, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);

    hash = digest_text(hash, text);
    free(text);
    return hash;
}

uint64_t spec_digest(const struct job_spec *spec)
{
    uint64_t hash = hash_number(spec->kind);

    for (size_t i = 0; i < json_array_size(spec->argv); i++)
        hash = digest_bytes(hash, json_array_get(spec->argv, i));
    hash = digest_bytes(hash, spec->shell);
    hash = digest_bytes(hash, spec->input);
    hash = digest_text(hash, spec->http.url);
    hash = digest_text(hash, http_method(&spec->http));
    hash = digest_json(hash, spec->http.headers);
    hash = digest_bytes(hash, spec->http.body);
    hash = digest_text(hash, spec->handler);
    hash = digest_text(hash, spec->worker);
    return digest_json(hash, spec->args);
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
        char *script = must(bytes_from_json(spec->shell, NULL));

        add(line, script);
        free(script);
    }
    for (size_t i = 0; i < json_array_size(spec->argv) && !line->cut; i++) {
        char *argument = must(bytes_from_json(json_array_get(spec->argv, i), NULL));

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
