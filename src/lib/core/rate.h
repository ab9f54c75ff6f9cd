/* Spaces starts evenly, allowing a burst. It is told the time, which must never go back.
 * A zeroed rate allows everything. */
#pragma once

#include "lib/core/symbol.h"

#include <stdint.h>

/* Each start adds one interval of debt, which time pays off. */
struct rate {
    int64_t interval_us; /* or 0 */
    int64_t burst;
    int64_t debt_us; /* as it stood at last_us */
    int64_t last_us;
};

/* Recent starts count against the new rate too. burst is at least 1. */
void rate_set(struct rate *rate, int64_t interval_us, int64_t burst) CORE_SYMBOL(rate_set);

/* How many starts it allows now. */
int64_t rate_allowance(const struct rate *rate, int64_t now_us) CORE_SYMBOL(rate_allowance);

/* When the allowance next grows, or INT64_MAX if it is full. */
int64_t rate_next_us(const struct rate *rate, int64_t now_us) CORE_SYMBOL(rate_next_us);

/* Counts a start. One beyond the allowance leaves it at none. */
void rate_spend(struct rate *rate, int64_t now_us) CORE_SYMBOL(rate_spend);
