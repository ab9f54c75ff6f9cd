/* The recent course of the daemon's throughput and waiting time, as sparklines. */
#pragma once

#include "cli/terminal/screen.h"

#include <jansson.h>
#include <stdint.h>

#define TREND_POINTS 120

/* Starts zeroed. */
struct trend {
    double ended_a_second[TREND_POINTS]; /* oldest first */
    double wait_seconds[TREND_POINTS];

    /* As they were at the last point. */
    json_int_t pid, ended;
    int64_t uptime_us;
};

/* Takes a point from a result of "status", if a second has passed since the last. */
void trend_note(struct trend *trend, const json_t *status);

/* Prints one line. */
void trend_print(const struct trend *trend, struct screen *screen);
