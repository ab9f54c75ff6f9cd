/* The specs of the jobs last added, as they were parsed. A job that starts soon after it was
 * submitted then needs no query and no second parse. For the main thread only. */
#pragma once

#include "job/job.h"

#include <jansson.h>

#define RECENT_SPEC_COUNT 1024

/* Zeroed, it is empty. */
struct recent_specs {
    struct recent_spec {
        job_id id;
        json_t *object; /* or NULL */
    } slots[RECENT_SPEC_COUNT];
};

/* Takes the reference to object. An older job's may have to go. */
void recent_put(struct recent_specs *recent, job_id id, json_t *object);

/* Gives up the reference to the job's object, or returns NULL. */
json_t *recent_take(struct recent_specs *recent, job_id id);

void recent_clear(struct recent_specs *recent);
