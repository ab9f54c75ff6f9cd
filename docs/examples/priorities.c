/* Ten low tasks, twenty medium and five urgent ones with futures run in order of priority, not of
 * submission. The stop is a task too, less urgent than them all. */
#include "must.h"

#include <taskpool/taskpool.h>

static void print(void *letter)
{
    fputs(letter, stdout);
}

static int square(void *arg, void **value)
{
    int *number = arg;

    fputs("H", stdout);
    *number *= *number;
    *value = number;
    return 0;
}

static void stop(void *context)
{
    tp_context_stop(context);
}

int main(void)
{
    static char low_letter[] = "L", medium_letter[] = "M";
    int numbers[5] = { 1, 2, 3, 4, 5 };
    tp_future *squares[5];
    tp_context *context;

    must(tp_context_new(&context, NULL));
    tp_executor low = tp_context_executor(context, 0);
    tp_executor medium = tp_context_executor(context, 1);
    tp_executor high = tp_context_executor(context, 2);

    for (int i = 0; i < 10; i++)
        must(tp_post(low, print, low_letter));
    for (int i = 0; i < 20; i++)
        must(tp_post(medium, print, medium_letter));
    for (int i = 0; i < 5; i++)
        must(tp_async(high, TP_DISPATCH, square, &numbers[i], &squares[i]));
    must(tp_post(tp_context_executor(context, -1), stop, context));

    must(tp_context_run(context));
    tp_context_free(context);

    printf("\nsquares:");
    for (int i = 0; i < 5; i++) {
        void *value;

        must(tp_future_get(squares[i], &value));
        tp_future_unref(squares[i]);
        printf(" %d", *(int *)value);
    }
    printf("\n");
    return 0;
}
