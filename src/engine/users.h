/* The names of the users who have submitted jobs, kept so that reports need no look-up. */
#pragma once

#include "engine/engine.h"

void users_restore(struct engine *engine, uid_t uid, const char *name);

/* Stores the name, if it is new. */
void users_remember(struct engine *engine, uid_t uid, const char *name);

/* A new reference to the user's name, or to the number as text. */
json_t *users_name(const struct engine *engine, uid_t uid);

bool users_find(const struct engine *engine, const char *name, uid_t *uid);
