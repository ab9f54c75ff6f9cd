/* Gathers removed jobs in bags, and empties each off the main thread. */
#include "engine/trash.h"

#include "base/memory.h"

#include <stdlib.h>

#define BAG_SIZE 256

struct bag {
    struct list link;
    struct logs *logs;
    uint64_t mark;
    bool sealed; /* or it would never be emptied under a steady stream of removals */
    size_t count;
    struct log_name last_attempts[BAG_SIZE];
};

static struct bag *open_bag(struct engine *engine)
{
    if (!list_is_empty(&engine->trash)) {
        struct bag *last = CONTAINER_OF(engine->trash.prev, struct bag, link);

        if (!last->sealed && last->count < BAG_SIZE)
            return last;
    }

    struct bag *bag = xcalloc(1, sizeof *bag);

    bag->logs = engine->parts.logs;
    list_append(&engine->trash, &bag->link);
    return bag;
}

void trash_add(struct engine *engine, const struct job *job)
{
    uint32_t attempts = job_get_progress(job).attempts;

    if (attempts == 0 || job_get_kind(job) == KIND_WORKER)
        return;

    struct bag *bag = open_bag(engine);

    bag->mark = store_mark(engine->parts.store);
    bag->last_attempts[bag->count++] = (struct log_name){ job_get_id(job), attempts };
}

static void delete_logs(void *arg)
{
    struct bag *bag = arg;

    for (size_t i = 0; i < bag->count; i++) {
        for (struct log_name name = bag->last_attempts[i]; name.attempt > 0; name.attempt--) {
            for (name.stream = 0; name.stream < STREAM_COUNT; name.stream++)
                logs_remove(bag->logs, name);
        }
    }
    free(bag);
}

void trash_empty(struct engine *engine)
{
    list_for_each_safe(link, &engine->trash) {
        struct bag *bag = CONTAINER_OF(link, struct bag, link);
        tp_executor last_of_all = engine->parts.chores;

        bag->sealed = true;
        if (!store_has_committed(engine->parts.store, bag->mark))
            continue;
        list_remove(link);
        last_of_all.priority--;
        must_post(last_of_all, delete_logs, bag);
    }
}

void trash_free(struct engine *engine)
{
    for (struct list *link; (link = list_shift(&engine->trash));)
        free(CONTAINER_OF(link, struct bag, link));
}
