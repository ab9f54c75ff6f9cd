/* The table of jobs in "status", "list" and "top". */
#pragma once

#include "cli/terminal/grid.h"

#include <jansson.h>

/* With hints, a failed job's row says where to look next. */
struct grid job_grid(const json_t *jobs, bool hints);
