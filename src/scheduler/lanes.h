/* A lane is the ready jobs of one shape and one executor, in the order in which they go. If its
 * head cannot start, none of them can, so admission looks at heads alone.
 *
 * A child that dispatches stands in a second lane too, with those of its siblings that are like it.
 * From there it starts on a loan. */
#pragma once

#include "lib/core/pool.h"
#include "scheduler/lineup.h"
#include "scheduler/model.h"

/* What keeps a lane from contending at all. A pause of what it borrows does not. */
enum bar {
    BAR_NONE,
    BAR_EXECUTOR_PAUSED,
    BAR_POOL_PAUSED,
    BAR_TOO_LARGE,
    BAR_NO_CLAIM,
};

/* What stopped a lane's head in the last survey. */
enum verdict {
    VERDICT_NONE,
    VERDICT_NO_PLACE,
    VERDICT_OBSTACLE,
};

struct lane {
    struct shape *shape;
    struct executor *executor;
    struct job *lender; /* the parent of all its jobs, or NULL */
    struct list in_shape;
    struct lineup jobs;
    struct job *head;

    /* It is on its road, or else among the scheduler's borrowing or barred lanes. */
    struct waiter waiter; /* its order is its head's key */
    struct road *road;    /* NULL if it has a lender */
    bool barred;

    size_t judged; /* how many lanes came before it in the last survey */
    enum verdict verdict;
    struct obstacle obstacle;
    struct list reserving;
    bool needs_place;
    struct demand demands[]; /* the shape's, less what can be borrowed */
};

/* A child's request for its parent's loan. */
struct call {
    struct job *job;
    struct list in_parent;
    struct lane *lane; /* or NULL */
    lineup_key key;    /* in that lane */
};

static inline struct lane *lane_at(const struct tree_node *node)
{
    return CONTAINER_OF(node, struct lane, waiter.node);
}

/* lender is NULL for the ordinary lane. Returns NULL if no job is in it. */
struct lane *lane_find(const struct scheduler *scheduler, const struct job *job,
                       const struct job *lender);

/* Returns the lane. */
struct lane *lane_join(struct scheduler *scheduler, const struct job *job, struct job *lender,
                       lineup_key key);
void lane_leave(struct scheduler *scheduler, struct lane *lane, lineup_key key);

/* The lane from which a job could have its parent's loan now, or NULL. */
struct lane *lane_of_loan(const struct job *job);

/* Sets *position to the demand at fault, if it is one. */
enum bar lane_bar(const struct lane *lane, size_t *position);

/* Call when what bars lanes has changed. */
void lanes_review(struct scheduler *scheduler);
void lanes_review_shape(struct scheduler *scheduler, const struct shape *shape);
