/* A libevent loop that is also an executor, so that other threads can hand work to it. */
#pragma once

#include <event2/event.h>
#include <stdint.h>
#include <taskpool/taskpool.h>

struct loop;

/* Returns 0 or a negative errno. The loop's timers are precise. */
int loop_new(struct loop **out);

/* Runs the tasks still posted, and those that they post, once the loop has stopped. */
void loop_finish(struct loop *loop);

/* Finishes the loop and frees it. No other thread may still post. */
void loop_free(struct loop *loop);

/* For use on the loop's thread only. */
struct event_base *loop_base(const struct loop *loop);

/* Tasks given to it, from any thread, are queued and run in order on the loop's thread. */
tp_executor loop_executor(struct loop *loop);

/* Runs events and tasks on the calling thread until one of them calls loop_stop. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* Makes timer fire after delay_us, in place of any earlier setting. NEVER turns it off. */
void timer_set(struct event *timer, int64_t delay_us);

/* tp_post that ends the process when memory runs out. A stopped context drops the task. */
void must_post(tp_executor executor, void (*fn)(void *arg), void *arg);
