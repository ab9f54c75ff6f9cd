/* The whole terminal, drawn with ncurses, as screens that each cover some of its rows. */
#pragma once

#include "cli/terminal/screen.h"

struct canvas {
    struct screen screen;
    int top;         /* the terminal's row at which it begins */
    int scroll;      /* how many of its first lines are out of sight */
    int highlighted; /* a line, or -1 */
};

/* Fails if there is no terminal that can do this. */
void canvas_open(void);
void canvas_close(void);

/* A canvas of so many rows. */
struct canvas canvas_at(int top, int rows);
