/* All that is known of one job. */
#pragma once

#include "cli/screen.h"

#include <jansson.h>

/* job is a result of "get". */
void show_job(struct screen *screen, const json_t *job);
