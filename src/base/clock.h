/* The two clocks, in microseconds. */
#pragma once

#include <stdint.h>

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* A time that never comes, or a duration without end. */
#define NEVER INT64_MAX

/* One instant, on both clocks. */
struct moment {
    int64_t mono_us; /* for durations: it never jumps */
    int64_t wall_us; /* for people and for the store */
};

int64_t clock_mono_us(void);
int64_t clock_wall_us(void);
struct moment clock_now(void);
