/* What the daemon and its service manager tell each other. With no manager, or in a build without
 * libsystemd, these find nothing and say nothing. Call them on the main thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sets *fd, close-on-exec and non-blocking, if the manager handed over a socket. Returns -EINVAL if
 * that is anything but one Unix stream socket that listens on path.
 * Call it once, before any thread or child is started: it changes the environment. */
int service_inherit_socket(const char *path, int *fd);

bool service_logs_to_journal(void);

/* Whether a manager is listening to the calls below. */
bool service_is_supervised(void);

/* Call service_ready at start, and again after each reload, whether or not that succeeded. */
void service_ready(void);
void service_reloading(void);
void service_stopping(void);

/* The line that "systemctl status" shows. */
void service_status(const char *line);

/* How often to call service_watchdog, or NEVER. */
int64_t service_watchdog_interval_us(void);
void service_watchdog(void);
