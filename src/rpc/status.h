/* The daemon's state at a glance. Nothing here grows with the number of jobs. */
#pragma once

#include "engine/pools.h"

/* A new result of the method "status", but for its sample. */
json_t *status_report(struct engine *engine);

json_t *status_of_pool(const struct engine *engine, const struct pool_entry *pool);
