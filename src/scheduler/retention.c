/* Pinned jobs are filed apart, so retention only ever looks at the oldest of the rest. */
#include "scheduler/retention.h"

#include "base/memory.h"
#include "scheduler/jobs.h"
#include "scheduler/spots.h"

#include <stdlib.h>
#include <sys/param.h>

struct account *accounts_find(const struct scheduler *scheduler, uid_t owner)
{
    struct table_link *link = table_find(&scheduler->accounts, hash_number(owner));

    return link ? CONTAINER_OF(link, struct account, by_owner) : NULL;
}

struct account *accounts_get(struct scheduler *scheduler, uid_t owner)
{
    struct account *account = accounts_find(scheduler, owner);

    if (account)
        return account;
    account = xcalloc(1, sizeof *account);
    account->owner = owner;
    table_insert(&scheduler->accounts, &account->by_owner, hash_number(owner));
    list_append(&scheduler->account_list, &account->link);
    return account;
}

void accounts_free(struct scheduler *scheduler)
{
    list_for_each_safe(link, &scheduler->account_list)
        free(CONTAINER_OF(link, struct account, link));
    table_clear(&scheduler->accounts);
}

void retention_pin(struct scheduler *scheduler, struct job *job, int change)
{
    if (!job)
        return;
    ties_of(job)->pins += change;
    if (job_state_is_ended(job->state))
        spot_settle(scheduler, job);
}

void scheduler_pin(struct scheduler *scheduler, job_id id)
{
    retention_pin(scheduler, scheduler_find(scheduler, id), 1);
}

void scheduler_unpin(struct scheduler *scheduler, job_id id)
{
    retention_pin(scheduler, scheduler_find(scheduler, id), -1);
}

static struct job *oldest(const struct ended_jobs *jobs)
{
    const struct tree_node *failed = jobs->failed.first;
    const struct tree_node *other = jobs->others.first;

    return job_at(!other || (failed && waiter_before(failed, other)) ? failed : other);
}

static int64_t expiry_us(const struct scheduler *scheduler, const struct job *job)
{
    int64_t wall_us;

    if (__builtin_add_overflow(job->since_us, scheduler->limits.keep_for_us, &wall_us))
        return NEVER;
    return wall_us;
}

void retention_apply(struct scheduler *scheduler, size_t budget, struct moment now,
                     struct wake *wake)
{
    list_for_each(link, &scheduler->account_list) {
        struct account *account = CONTAINER_OF(link, struct account, link);

        for (struct job *job; (job = oldest(&account->expendable)); budget--) {
            int64_t expires_us = expiry_us(scheduler, job);

            if (expires_us > now.wall_us &&
                account->expendable_count <= scheduler->limits.keep_jobs) {
                wake->wall_us = MIN(wake->wall_us, expires_us);
                break;
            }
            if (budget == 0) {
                wake->mono_us = now.mono_us;
                return;
            }
            scheduler_remove(scheduler, job, now);
        }
    }
}
