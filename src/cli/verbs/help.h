/* What --help prints. */
#pragma once

#include "cli/args/verb.h"

/* Without a verb, lists them all. */
void print_help(const struct verb *verb);
