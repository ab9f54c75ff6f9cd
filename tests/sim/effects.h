/* Takes the scheduler's effects into the record, and checks each as it comes. */
#pragma once

#include "world.h"

/* Their context is the world, and a submission's cookie is its struct sim_job. */
extern const struct scheduler_effects recording_effects;

/* Works out when a job is due from what is stored, as after a restart or a revival. */
void resume_timer(const struct world *world, struct sim_job *job);
