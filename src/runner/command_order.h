/* Translates between the daemon's words and a keeper's: an attempt into an order, and a result
 * into an outcome. */
#pragma once

#include "runner/keepers.h"

/* Sends ORDER_START or ORDER_SWEEP for the keeper's attempt, from an errand. cluster is the
 * settings of the attempt's cluster, or NULL. Returns 0, or a negative errno if nothing was sent.
 */
int command_send(struct keeper *keeper, enum order_kind kind, const json_t *cluster);

void command_send_stop(const struct keeper *keeper);

struct outcome command_outcome(const struct attempt *attempt, const struct result *result);
