/* Notes each turn that a handler takes on a thread, to tell which ones do not yield. */
#include "runner/handler_watch.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

struct watch_turn {
    pthread_t thread;
    job_id id;
    int64_t since_us;
};

void watch_init(struct watch *watch)
{
    *watch = (struct watch){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void watch_clear(struct watch *watch)
{
    pthread_mutex_destroy(&watch->lock);
    free(watch->turns);
}

void watch_enter(struct watch *watch, job_id id)
{
    struct watch_turn turn = { .thread = pthread_self(), .id = id, .since_us = clock_mono_us() };

    pthread_mutex_lock(&watch->lock);
    watch->turns = array_reserve(watch->turns, &watch->capacity, watch->count + 1, sizeof turn);
    watch->turns[watch->count++] = turn;
    pthread_mutex_unlock(&watch->lock);
}

void watch_leave(struct watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->count; i++) {
        if (pthread_equal(watch->turns[i].thread, pthread_self())) {
            watch->turns[i] = watch->turns[--watch->count];
            break;
        }
    }
    pthread_mutex_unlock(&watch->lock);
}

json_t *watch_longer_than(struct watch *watch, int64_t duration_us)
{
    json_t *ids = json_array();
    int64_t now_us = clock_mono_us();

    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->count; i++) {
        if (now_us - watch->turns[i].since_us > duration_us)
            json_array_append_new(ids, json_integer((json_int_t)watch->turns[i].id));
    }
    pthread_mutex_unlock(&watch->lock);
    return ids;
}
