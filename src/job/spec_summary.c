/* Says in one line what a job does. */
#include "job/spec.h"

#include "base/text.h"
#include "job/bytes.h"

#include <stdlib.h>
#include <string.h>

#define SUMMARY_MAX_BYTES 200
#define HEAD_BYTES (SUMMARY_MAX_BYTES + 1) /* enough to see that there is more */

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

    add(line, http_spec_method(http));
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
