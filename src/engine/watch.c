/* Keeps watches and hooks, and calls them. */
#include "engine/watch.h"

void watch_start(struct engine *engine, struct watch *watch)
{
    if (watch->active)
        return;
    watch->active = true;
    if (watch->id)
        table_insert(&engine->job_watches, &watch->by_id, hash_number(watch->id));
    else
        list_append(&engine->general_watches, &watch->link);
}

void watch_stop(struct engine *engine, struct watch *watch)
{
    if (!watch->active)
        return;
    watch->active = false;
    if (watch->id)
        table_remove(&engine->job_watches, &watch->by_id);
    else
        list_remove(&watch->link);
}

void watches_notify(struct engine *engine, const struct job *job, const struct job_progress *before)
{
    struct table_link *next = table_find(&engine->job_watches, hash_number(job_get_id(job)));

    while (next) {
        struct watch *watch = CONTAINER_OF(next, struct watch, by_id);

        next = table_find_next(next);
        watch->changed(watch, job, before);
    }
    list_for_each_safe(link, &engine->general_watches) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);

        watch->changed(watch, job, before);
    }
}

void hook_set(struct engine *engine, struct hook *hook)
{
    if (hook->active)
        return;
    hook->active = true;
    list_append(&engine->hooks, &hook->link);
}

void hook_cancel(struct hook *hook)
{
    if (hook->active)
        list_remove(&hook->link);
    hook->active = false;
}

void hooks_run(struct engine *engine)
{
    for (struct list *link; (link = list_shift(&engine->hooks));) {
        struct hook *hook = CONTAINER_OF(link, struct hook, link);

        hook->active = false;
        hook->run(hook);
    }
}
