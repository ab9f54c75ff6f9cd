/* Somewhere to show text: a terminal, a pipe, or the window of "top".
 *
 * All that is printed here is made safe first, so a job's text never arrives as control codes. */
#pragma once

#include "lib/core/macros.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_BUSY,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_COUNT,
};

struct screen {
    /* Shows safe text at x and y, or a newline. */
    void (*write)(struct screen *screen, enum style style, const char *text, size_t size);
    FILE *file;
    bool terminal; /* lines are fitted to the columns, and bars are drawn */
    bool colour;
    bool clip;         /* cut long lines, where they would otherwise wrap */
    bool wrap;         /* with clip: go on with them on the next line */
    int columns, rows; /* 80 and 24 if it is not a terminal */
    int x, y;
};

struct screen screen_of(FILE *file);

/* A copy that shows nothing, to learn how many lines something would take. */
struct screen screen_rehearsal(const struct screen *screen);

/* Whether the user lets terminals have colour. */
bool screen_colour_wanted(void);

PRINTF_LIKE(3, 4)
void screen_print(struct screen *screen, enum style style, const char *format, ...);

/* Prints, then ends the line. */
PRINTF_LIKE(3, 4)
void screen_line(struct screen *screen, enum style style, const char *format, ...);

/* Prints text in at most width columns, with an ellipsis if it had to be cut. */
void screen_fit(struct screen *screen, enum style style, const char *text, int width);

/* Prints text over at most so many lines, the later ones beginning at column indent. */
void screen_wrap(struct screen *screen, enum style style, const char *text, int indent, int lines);

/* Moves right to column x, if that lies ahead. */
void screen_pad(struct screen *screen, int x);
void screen_newline(struct screen *screen);

/* A bar of width columns, filled by the share part / whole. The caller frees it. */
char *screen_bar(long long part, long long whole, int width);
