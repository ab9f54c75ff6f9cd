/* The context behind the system executor. */
#pragma once

#include <taskpool/context.h>

/* Start it if need be. Returns 0 or an error of tp_context_new. */
int system_context(tp_context **out);
