/* Hands the configuration to the daemon's parts: at start, and again at each reload. */
#pragma once

#include "daemon/daemon.h"

/* It borrows from config, and from built_in_pools, which is config_built_in_pools's. */
struct engine_settings settings_for_engine(const struct config *config, json_t *built_in_pools);

/* All that can change but the engine's settings. After a failure nothing has changed. */
int settings_apply(struct daemon *daemon, const struct config *config, gid_t admin_group,
                   struct problem *problem);

/* Reads the file again, off the main thread. request may be NULL. */
void settings_reload(struct daemon *daemon, struct reload_request *request);
