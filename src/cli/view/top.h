/* What "top" knows, and how it is drawn. */
#pragma once

#include "cli/client/client.h"
#include "cli/view/trend.h"

enum page {
    PAGE_JOBS,
    PAGE_REASON,
    PAGE_LOG,
};

struct view {
    struct client *client;
    json_t *status; /* the last that the daemon gave */
    json_t *jobs;   /* of its sample, in one array */
    struct trend trend;
    bool connected;

    enum page page;
    json_int_t chosen; /* the id of the job that keys act on, or 0 */
    int row;           /* its index in jobs, or where it last was */
    int scroll;        /* lines out of sight: above the page, or for a log below it */
    char *notice;      /* shown in place of the keys; may be NULL */
};

void view_draw(struct view *view);
