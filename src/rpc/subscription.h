/* A connection's interest in events. */
#pragma once

struct conversation;

/* Harmless if there is none. */
void subscription_end(struct conversation *conversation);
