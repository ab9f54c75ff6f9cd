/* Strands: executors that run their tasks one at a time, in order, on another executor. */
#ifndef TASKPOOL_STRAND_H
#define TASKPOOL_STRAND_H

#include <taskpool/executor.h>

TP_BEGIN_DECLS

typedef struct tp_strand tp_strand;

/* Ownership: Keep the executor valid while the strand is submitted to or has tasks. */
int tp_strand_new(tp_strand **out, tp_executor executor);

/* Give the strand up, without waiting. The tasks that it has accepted still run, and may still
 * submit to it. NULL is ignored. */
void tp_strand_free(tp_strand *strand);

/* The executor that queues on the strand. It has the priority of the executor beneath; changing
 * that in the copy has no effect on the order.
 *
 * Dispatch is inline from a task of the strand, and when the strand is idle and the executor
 * beneath runs it inline. Defer is passed on when the strand is idle, and otherwise posts. If the
 * executor beneath refuses or discards the strand's turn, the waiting tasks are discarded.
 */
tp_executor tp_strand_executor(tp_strand *strand);

TP_END_DECLS

#endif
