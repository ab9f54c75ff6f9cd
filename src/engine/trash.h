/* Deletes the logs of removed jobs, once their removal is committed. */
#pragma once

#include "engine/engine.h"

/* Call right after the removal has joined the store's transaction. */
void trash_add(struct engine *engine, const struct job *job);
void trash_empty(struct engine *engine);
void trash_free(struct engine *engine);
