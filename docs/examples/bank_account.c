/* A bank account needs no lock if its executor runs one task at a time. A context with one thread
 * does that, and so does a strand on a context with many. */
#include "must.h"

#include <taskpool/taskpool.h>

struct account {
    tp_executor executor;
    long balance; /* only that executor's tasks touch it */
};

static void add_one(void *arg)
{
    struct account *account = arg;

    account->balance++;
}

static int print_balance(void *arg, void **value)
{
    struct account *account = arg;

    (void)value;
    printf("balance %ld\n", account->balance);
    return 0;
}

static int customer(void *arg, void **value)
{
    struct account *account = arg;

    (void)value;
    for (int i = 0; i < 250; i++)
        must(tp_dispatch(account->executor, add_one, account));
    return 0;
}

static void wait_for(tp_future *future)
{
    must(tp_future_get(future, NULL));
    tp_future_unref(future);
}

static void do_business(const char *title, tp_executor executor)
{
    struct account account = { .executor = executor };
    tp_future *customers[4], *statement;

    for (int i = 0; i < 4; i++)
        must(tp_async(tp_system_executor(), TP_POST, customer, &account, &customers[i]));
    for (int i = 0; i < 4; i++)
        wait_for(customers[i]);

    /* Tasks run in order, so this one follows every deposit. */
    printf("%s: ", title);
    must(tp_async(executor, TP_POST, print_balance, &account, &statement));
    wait_for(statement);
}

int main(void)
{
    tp_context_options options = { .size = sizeof options, .threads = 1 };
    tp_context *context;
    tp_strand *strand;

    must(tp_context_new(&context, &options));
    do_business("one thread", tp_context_executor(context, 0));
    tp_context_free(context);

    options.threads = 4;
    must(tp_context_new(&context, &options));
    must(tp_strand_new(&strand, tp_context_executor(context, 0)));
    do_business("strand", tp_strand_executor(strand));
    tp_strand_free(strand);
    tp_context_free(context);
    return 0;
}
