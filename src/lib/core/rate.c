/* The arithmetic of a rate. */
#include "lib/core/rate.h"

/* Longer than anyone waits, and small enough to add to. */
#define DEBT_MAX_US (INT64_MAX / 4)

static int64_t debt_at(const struct rate *rate, int64_t now_us)
{
    if (rate->debt_us == 0)
        return 0;

    int64_t debt_us = rate->debt_us - (now_us - rate->last_us);
    return debt_us > 0 ? debt_us : 0;
}

static void set_debt(struct rate *rate, int64_t debt_us)
{
    int64_t most_us;

    if (__builtin_mul_overflow(rate->burst, rate->interval_us, &most_us) || most_us > DEBT_MAX_US)
        most_us = DEBT_MAX_US;
    rate->debt_us = debt_us < most_us ? debt_us : most_us;
}

void rate_set(struct rate *rate, int64_t interval_us, int64_t burst)
{
    int64_t debt_us = rate->debt_us;

    if (debt_us > 0 && interval_us != rate->interval_us) {
        double scaled = (double)debt_us / (double)rate->interval_us * (double)interval_us;

        debt_us = scaled < (double)DEBT_MAX_US ? (int64_t)scaled : DEBT_MAX_US;
    }
    rate->interval_us = interval_us;
    rate->burst = burst;
    set_debt(rate, debt_us);
}

int64_t rate_allowance(const struct rate *rate, int64_t now_us)
{
    if (rate->interval_us == 0)
        return INT64_MAX;

    int64_t owed = (debt_at(rate, now_us) + rate->interval_us - 1) / rate->interval_us;
    return owed < rate->burst ? rate->burst - owed : 0;
}

int64_t rate_next_us(const struct rate *rate, int64_t now_us)
{
    int64_t debt_us = debt_at(rate, now_us);

    return debt_us > 0 ? now_us + (debt_us - 1) % rate->interval_us + 1 : INT64_MAX;
}

void rate_spend(struct rate *rate, int64_t now_us)
{
    set_debt(rate, debt_at(rate, now_us) + rate->interval_us);
    rate->last_us = now_us;
}
