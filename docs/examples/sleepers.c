/* Ten thousand coroutines, or as many as the argument says, each sleep for half a second on one
 * thread. A sleeper holds no thread, so together they take hardly longer than one would. */
#include "must.h"

#include <taskpool/taskpool.h>

static long woken;

static int sleeper(void *arg, void **value)
{
    (void)arg;
    (void)value;
    must(tp_coroutine_sleep(500 * TP_MILLISECOND));
    woken++;
    return 0;
}

int main(int argc, char **argv)
{
    long crowd = argc > 1 ? strtol(argv[1], NULL, 10) : 10000;
    tp_coroutine_pool_options options = { .size = sizeof options, .max_workers = crowd };
    tp_coroutine_pool *pool;

    must(tp_coroutine_pool_new(&pool, &options));
    for (long i = 0; i < crowd; i++)
        must(tp_coroutine_submit(pool, sleeper, NULL, NULL, NULL));
    must(tp_coroutine_pool_schedule(pool, TP_FOREVER));
    tp_coroutine_pool_free(pool);

    printf("%ld coroutines slept on one thread\n", woken);
    return 0;
}
