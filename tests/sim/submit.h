/* Submits a batch of random jobs, and checks the answer. */
#pragma once

#include "world.h"

void submit_random_batch(struct world *world);
int random_priority(struct world *world);
