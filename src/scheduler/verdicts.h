/* Says what the last survey found against a job that contends. */
#pragma once

#include "scheduler/inquiry.h"

/* It always has something to say, and returns true. */
bool explain_verdict(const struct inquiry *inquiry);
