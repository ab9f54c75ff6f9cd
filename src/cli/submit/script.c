/* Puts a line of --each into a shell script, as text.
 *
 * The line goes into a variable, and each {} becomes a use of that variable. The shell never
 * parses a variable's value, so the line cannot become code even where we misjudge the script's
 * quotes. We follow them only to keep the line one word. */
#include "cli/submit/script.h"

#include "base/memory.h"
#include "cli/terminal/safe_text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "_line"
#define BARE "${" VARIABLE "}"
#define QUOTED "\"$" VARIABLE "\""

#define BLANKS " \t\n"
#define BEFORE_COMMAND ";&|("

struct context {
    const char *open, *close;
    const char *mark;   /* what {} becomes here */
    bool is_literal;    /* nothing else opens within it */
    bool within_quotes; /* it opens between double quotes too */
    bool is_quoted;
    bool begins_word; /* it opens only where a word begins */
};

static const struct context outermost = { .mark = QUOTED };

static const struct context contexts[] = {
    { "'", "'", "'" QUOTED "'", .is_literal = true },
    { "\"", "\"", BARE, .is_quoted = true },
    { "$((", "))", BARE, .within_quotes = true },
    { "$(", ")", QUOTED, .within_quotes = true },
    { "`", "`", QUOTED, .within_quotes = true },
    { "(", ")", QUOTED },
    { "#", "\n", QUOTED, .is_literal = true, .begins_word = true },
};

static bool begins_with(const char *text, const char *start)
{
    return start && strncmp(text, start, strlen(start)) == 0;
}

static const struct context *opened_at(const char *text, const struct context *within,
                                       bool word_begins)
{
    for (size_t i = 0; i < ARRAY_LEN(contexts) && !within->is_literal; i++) {
        if (begins_with(text, contexts[i].open) && (word_begins || !contexts[i].begins_word) &&
            (contexts[i].within_quotes || !within->is_quoted))
            return &contexts[i];
    }
    return NULL;
}

static void copy_script(FILE *out, const char *text)
{
    const struct context **stack = xcalloc(strlen(text) + 1, sizeof *stack);
    size_t depth = 0;
    bool word_begins = true;

    stack[0] = &outermost;
    while (*text) {
        const struct context *context = stack[depth];
        const struct context *inner = opened_at(text, context, word_begins);
        size_t length = 1;

        word_begins = strchr(BLANKS BEFORE_COMMAND, *text) != NULL;
        if (begins_with(text, "{}")) {
            fputs(context->mark, out);
            text += strlen("{}");
            continue;
        }
        if (text[0] == '\\' && text[1] && !context->is_literal) {
            length = 2;
        } else if (begins_with(text, context->close)) {
            length = strlen(context->close);
            depth--;
        } else if (inner) {
            length = strlen(inner->open);
            stack[++depth] = inner;
        }
        text += fwrite(text, 1, length, out);
    }
    free(stack);
}

char *script_with_line(const char *script, const char *line)
{
    char *word = shell_word(line);
    char *filled;
    size_t size;
    FILE *out = must(open_memstream(&filled, &size));

    fprintf(out, VARIABLE "=%s; ", word);
    copy_script(out, script);
    fclose(out);
    free(word);
    return must(filled);
}

char *script_with_last_mark(const char *script)
{
    int length = (int)strlen(script);

    while (length > 0 && strchr(BLANKS, script[length - 1]))
        length--;
    if (length == 0 || strchr(BEFORE_COMMAND, script[length - 1]))
        return NULL;

    /* It may end in a comment or a here-document. */
    if (memchr(script, '\n', length) || script[0] == '#' || strstr(script, " #"))
        return NULL;
    return xasprintf("%.*s {}", length, script);
}
