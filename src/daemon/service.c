/* The service manager, when it is systemd. */
#include "daemon/service.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

int service_inherit_socket(const char *path, int *fd)
{
    int count = sd_listen_fds(true);

    if (count < 1)
        return 0;
    if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, true, path, 0) <= 0)
        return -EINVAL;
    *fd = SD_LISTEN_FDS_START;
    fcntl(*fd, F_SETFL, fcntl(*fd, F_GETFL) | O_NONBLOCK);
    return 0;
}

/* The variable is also inherited by programs whose standard error goes elsewhere. */
bool service_logs_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    char stream[64];

    if (!journal || fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(stream, sizeof stream, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(journal, stream) == 0;
}

bool service_is_supervised(void)
{
    return getenv("NOTIFY_SOCKET") != NULL;
}

void service_ready(void)
{
    sd_notify(false, "READY=1");
}

void service_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, clock_mono_us());
}

void service_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}

void service_status(const char *line)
{
    /* A second line would be read as another assignment. */
    sd_notifyf(false, "STATUS=%.*s", (int)strcspn(line, "\n"), line);
}

int64_t service_watchdog_interval_us(void)
{
    uint64_t limit_us;

    return sd_watchdog_enabled(false, &limit_us) > 0 ? (int64_t)(limit_us / 2) : NEVER;
}

void service_watchdog(void)
{
    sd_notify(false, "WATCHDOG=1");
}
