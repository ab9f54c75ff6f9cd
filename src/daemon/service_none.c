/* Takes the place of service.c in a build without libsystemd. */
#include "daemon/service.h"

#include "base/clock.h"

int service_inherit_socket(const char *path, int *fd)
{
    (void)path;
    (void)fd;
    return 0;
}

bool service_logs_to_journal(void)
{
    return false;
}

bool service_is_supervised(void)
{
    return false;
}

void service_ready(void)
{
}

void service_reloading(void)
{
}

void service_stopping(void)
{
}

void service_status(const char *line)
{
    (void)line;
}

int64_t service_watchdog_interval_us(void)
{
    return NEVER;
}

void service_watchdog(void)
{
}
