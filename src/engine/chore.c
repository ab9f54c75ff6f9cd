/* Takes a chore to its thread and back. */
#include "engine/chore.h"

static void finish(void *arg)
{
    struct chore *chore = arg;

    chore->finish(chore);
}

static void work(void *arg)
{
    struct chore *chore = arg;

    chore->work(chore);
    must_post(chore->main_thread, finish, chore);
}

void chore_start(struct engine *engine, struct chore *chore)
{
    chore->main_thread = loop_executor(engine->parts.loop);
    must_post(engine->parts.chores, work, chore);
}

void chore_abandon(struct chore *chore)
{
    if (chore)
        chore->owner = NULL;
}
