/* taskpoold: serves, or checks its configuration or its store. */
#include "base/fds.h"
#include "base/recycler.h"
#include "daemon/daemon.h"
#include "daemon/service.h"
#include "store/load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static int check_store(const struct config *config, struct problem *problem)
{
    int64_t job_count;

    if (store_check(config->state_dir, &job_count, problem))
        return -EINVAL;
    printf("The store in %s is sound, and has %" PRId64 " jobs.\n", config->state_dir, job_count);
    return 0;
}

static int act(const struct options *options, struct problem *problem)
{
    struct config *config;
    int err = options_read_config(options, &config, problem);

    if (err)
        return err;
    if (options->action == ACTION_SERVE)
        err = daemon_run(options, config, problem);
    else if (options->action == ACTION_CHECK_STORE)
        err = check_store(config, problem);
    else
        puts("The configuration is valid.");
    config_free(config);
    return err;
}

int main(int argc, char **argv)
{
    struct options options;
    struct problem problem;

    fill_standard_fds();
    json_set_alloc_funcs(recycler_malloc, recycler_free);
    options_parse(&options, argc, argv);
    if (service_logs_to_journal())
        log_use_journal();

    int err = act(&options, &problem);

    if (err && options.action == ACTION_SERVE)
        log_error("%s", problem.message);
    else if (err)
        fprintf(stderr, "taskpoold: %s\n", problem.message);
    options_clear(&options);
    return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
