/* The names of states, kinds, modes and errors in the protocol. */
#include "job/job.h"

#include <string.h>

const char *const job_state_names[JOB_STATE_COUNT] = {
    [JOB_WAITING] = "waiting", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed",   [JOB_CANCELLED] = "cancelled", [JOB_SKIPPED] = "skipped",
};

const char *const job_kind_names[KIND_COUNT] = {
    [KIND_COMMAND] = "command",
    [KIND_HTTP] = "http",
    [KIND_HANDLER] = "handler",
    [KIND_WORKER] = "worker",
};

const char *const job_mode_names[MODE_COUNT] = {
    [MODE_POST] = "post",
    [MODE_DISPATCH] = "dispatch",
    [MODE_DEFER] = "defer",
};

const char *const error_kind_names[ERROR_KIND_COUNT] = {
    [ERROR_NONE] = "none",       [ERROR_EXIT] = "exit",
    [ERROR_SIGNAL] = "signal",   [ERROR_SPAWN] = "spawn",
    [ERROR_TIMEOUT] = "timeout", [ERROR_HTTP] = "http",
    [ERROR_NETWORK] = "network", [ERROR_HANDLER] = "handler",
    [ERROR_LOST] = "lost",       [ERROR_DEPENDENCY] = "dependency",
};

const char *const stream_names[STREAM_COUNT] = {
    [STREAM_STDOUT] = "stdout",
    [STREAM_STDERR] = "stderr",
};

int name_index(const char *name, const char *const *names, int count)
{
    for (int i = 0; name && i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return i;
    }
    return -1;
}
