/* The top of "status" and of "top": the daemon, its troubles, its pools and its executors. */
#pragma once

#include "cli/terminal/screen.h"

#include <jansson.h>

/* Prints a result of "status", leaving pools and executors out to keep within about rows lines. */
void print_overview(struct screen *screen, const json_t *status, int rows);
