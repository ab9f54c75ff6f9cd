/* Where a job is filed follows from how it stands. Whatever changes that, settles the job. */
#pragma once

#include "scheduler/model.h"

/* Moves the job to where it belongs, if it is not there. */
void spot_settle(struct scheduler *scheduler, struct job *job);

/* Takes the job out, as must be done before its state or priority changes. */
void spot_leave(struct scheduler *scheduler, struct job *job);

/* Call when what a job could lend to its children has changed. */
void spot_settle_calls(struct scheduler *scheduler, const struct job *parent);
