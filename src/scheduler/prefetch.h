/* Hides the wait for memory when there are many queues. It changes nothing. */
#pragma once

#include "scheduler/lanes.h"

/* Call before the lane's head starts. */
void prefetch_lane(const struct scheduler *scheduler, const struct lane *lane);
