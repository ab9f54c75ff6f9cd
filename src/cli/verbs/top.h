/* Loading ncurses would add a tenth to the time of every "taskpool run". So only a second program,
 * taskpool-top, links it. That has top_loop.c, where taskpool has top_exec.c. */
#pragma once

#include "cli/args/verb.h"

int top_run(struct invocation *invocation);
