/* All that is known of one job. */
#pragma once

#include "cli/terminal/screen.h"

#include <jansson.h>

/* job is a result of "get". */
void print_details(struct screen *screen, const json_t *job);
