/* subscribe. Each change of state asks the store for the job as it then was, so an event is sent
 * only once it is committed, and events come in order. */
#include "rpc/subscription.h"

#include "base/memory.h"
#include "rpc/conversation.h"
#include "rpc/methods.h"
#include "rpc/report.h"
#include "rpc/selector.h"

#include <errno.h>
#include <stdlib.h>

#define SELECTORS_MAX 64

/* A job that matches several of its selectors makes one event. */
struct subscription {
    struct conversation *conversation;
    struct watch watch;
    struct hook hook;
    struct selector selectors[SELECTORS_MAX];
    size_t selector_count;
    json_t *params;        /* an array of what the selectors borrow from */
    struct list undecided; /* events that await the scheduler's decision, for their live part */
    struct list unread;
};

struct job_event {
    struct list link;
    struct subscription *subscription;
    job_id id;
    struct store_read *read;
    json_t *live;
};

static void job_event_free(struct job_event *event)
{
    list_remove(&event->link);
    json_decref(event->live);
    free(event);
}

static void on_read(void *arg, const struct stored_job *job, size_t count, bool committed)
{
    struct job_event *event = arg;
    struct conversation *conversation = event->subscription->conversation;

    (void)count;
    (void)committed;
    if (job->found) {
        json_t *report = report_job(conversation->engine, conversation->peer, job, event->live);

        conversation_say(conversation,
                         message_notification("event", json_pack("{s:o}", "job", report)));
    }
    job_event_free(event);
}

static void on_decided(struct hook *hook)
{
    struct subscription *subscription = CONTAINER_OF(hook, struct subscription, hook);

    list_for_each(link, &subscription->undecided) {
        struct job_event *event = CONTAINER_OF(link, struct job_event, link);

        event->live = report_live(subscription->conversation->engine, event->id);
    }
    list_splice(&subscription->unread, &subscription->undecided);
}

static bool is_wanted(const struct subscription *subscription, const struct job *job)
{
    for (size_t i = 0; i < subscription->selector_count; i++) {
        if (selector_matches(&subscription->selectors[i], job))
            return true;
    }
    return false;
}

static void on_change(struct watch *watch, const struct job *job, const struct job_progress *before)
{
    struct subscription *subscription = CONTAINER_OF(watch, struct subscription, watch);
    struct engine *engine = subscription->conversation->engine;

    if ((before && before->state == job_get_state(job)) || !is_wanted(subscription, job))
        return;

    struct job_event *event = xcalloc(1, sizeof *event);

    event->subscription = subscription;
    event->id = job_get_id(job);
    event->read =
        store_read(engine->parts.store, &event->id, 1, READ_FACTS | READ_PATIENT, on_read, event);
    list_append(&subscription->undecided, &event->link);
    hook_set(engine, &subscription->hook);
}

static struct subscription *subscription_of(struct conversation *conversation)
{
    if (conversation->subscription)
        return conversation->subscription;

    struct subscription *subscription = xcalloc(1, sizeof *subscription);

    subscription->conversation = conversation;
    subscription->watch.changed = on_change;
    subscription->hook.run = on_decided;
    subscription->params = json_array();
    list_init(&subscription->undecided);
    list_init(&subscription->unread);
    watch_start(conversation->engine, &subscription->watch);
    conversation->subscription = subscription;
    return subscription;
}

void subscription_end(struct conversation *conversation)
{
    struct subscription *subscription = conversation->subscription;

    if (!subscription)
        return;
    watch_stop(conversation->engine, &subscription->watch);
    hook_cancel(&subscription->hook);
    list_splice(&subscription->unread, &subscription->undecided);
    list_for_each_safe(link, &subscription->unread) {
        struct job_event *event = CONTAINER_OF(link, struct job_event, link);

        store_cancel_read(event->read);
        job_event_free(event);
    }
    for (size_t i = 0; i < subscription->selector_count; i++)
        selector_clear(&subscription->selectors[i]);
    json_decref(subscription->params);
    free(subscription);
    conversation->subscription = NULL;
}

static int start_subscribe(struct call *call, struct problem *problem)
{
    static const struct member members[] = { SELECTOR_MEMBERS(0) };
    const struct subscription *existing = call->conversation->subscription;
    struct selector selector = { 0 };

    if (existing && existing->selector_count == SELECTORS_MAX)
        return problem_set(problem, PROBLEM_LIMIT, "a connection may subscribe at most %d times",
                           SELECTORS_MAX);
    if (members_read(call->params, members, ARRAY_LEN(members), &selector, NULL, problem) ||
        selector_resolve(&selector, call, SELECT_TO_SEE, problem)) {
        selector_clear(&selector);
        return -EINVAL;
    }

    struct subscription *subscription = subscription_of(call->conversation);

    subscription->selectors[subscription->selector_count++] = selector;
    json_array_append(subscription->params, call->params);
    call_answer_now(call, json_object());
    return 0;
}

const struct method subscribe_method = {
    .name = "subscribe",
    .flags = METHOD_NAMES_USER,
    .start = start_subscribe,
};
