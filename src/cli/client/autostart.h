/* Starts the user's own daemon. */
#pragma once

#include "cli/client/endpoint.h"

/* Returns a socket connected to it, or to one that another command started first. Fails with the
 * daemon's own words if it does not come up. */
int autostart(const struct endpoint *endpoint);
