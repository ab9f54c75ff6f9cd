/* Where one stream of a job's output goes, and what of it a terminal is spared. */
#include "cli/view/output.h"

#include "cli/client/interrupt.h"
#include "cli/client/reply.h"
#include "cli/terminal/print_json.h"
#include "cli/terminal/say.h"
#include "cli/terminal/ticker.h"
#include "job/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define ESCAPE '\033'
#define DELETE '\177'

/* In UTF-8, the control codes above ASCII are this byte and then one below C1_END. */
#define C1_LEAD '\xc2'
#define C1_END 0xa0

struct output output_to(FILE *file, enum stream stream)
{
    return (struct output){ .file = file, .stream = stream, .terminal = isatty(fileno(file)) };
}

json_t *output_params(const struct output *output, json_int_t id, json_int_t attempt)
{
    return json_pack("{sI sI ss sI}", "id", id, "attempt", attempt, "stream",
                     stream_names[output->stream], "offset", output->offset);
}

static void spell_out(struct output *output, char byte)
{
    fprintf(output->file, "\\x%02x", (unsigned char)byte);
}

static void release_held(struct output *output, bool harmless)
{
    if (!output->held_size)
        return;
    if (harmless)
        fputc(output->held[0], output->file);
    else
        spell_out(output, output->held[0]);
    fwrite(output->held + 1, 1, output->held_size - 1, output->file);
    output->held_size = 0;
}

static bool is_among(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* Lets through "ESC [ ... m", which sets colours, and "ESC [ K", which compilers put after it.
 * Returns whether it took the byte. */
static bool continue_held(struct output *output, char byte)
{
    bool is_escape = output->held[0] == ESCAPE;

    if (is_escape && output->held_size < sizeof output->held &&
        is_among(byte, output->held_size == 1 ? "[" : "0123456789;:")) {
        output->held[output->held_size++] = byte;
        return true;
    }

    bool harmless =
        is_escape ? output->held_size > 1 && is_among(byte, "mK") : (unsigned char)byte >= C1_END;
    output->coloured |= is_escape && harmless;
    release_held(output, harmless);
    return false;
}

static void show_byte(struct output *output, char byte)
{
    bool is_control = (unsigned char)byte < ' ' || byte == DELETE;

    if (output->held_size && continue_held(output, byte))
        return;
    if (byte == ESCAPE || byte == C1_LEAD)
        output->held[output->held_size++] = byte;
    else if (is_control && !is_among(byte, "\b\t\n\r"))
        spell_out(output, byte);
    else
        fputc(byte, output->file);
}

static void write_bytes(struct output *output, const char *data, size_t size)
{
    if (!output->terminal) {
        fwrite(data, 1, size, output->file);
        return;
    }
    ticker_clear();
    for (size_t i = 0; i < size; i++)
        show_byte(output, data[i]);
    ticker_suspend(data[size - 1] != '\n');
}

void output_write(struct output *output, json_int_t id, json_t *result)
{
    size_t size = 0;
    char *data = bytes_from_json(json_object_get(result, "data"), &size);

    if (output->json) {
        json_object_update_new(
            result, json_pack("{sI ss}", "id", id, "stream", stream_names[output->stream]));
        print_json(result);
    } else if (size) {
        write_bytes(output, data, size);
    }
    free(data);
    output->offset = int_at(result, "next");

    /* When a pipe closes under "run", the job has still to be cancelled. */
    if ((fflush(output->file) != 0 || ferror(output->file)) && !interrupt_signal())
        fail("cannot write the output of job %lld: %s", id, strerror(errno));
}

void output_end(struct output *output)
{
    release_held(output, false);
    if (output->coloured)
        fputs("\033[0m", output->file);
    output->coloured = false;
    output->offset = 0;
}
