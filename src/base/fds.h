/* File descriptors, several at a time. */
#pragma once

#include <stddef.h>

/* Opens /dev/null in place of each of 0, 1 and 2 that is closed. Otherwise a file or a socket
 * would take that number, and get what was meant for the stream. Returns 0 or a negative errno. */
int fill_standard_fds(void);

/* Closes each descriptor that is not negative, and sets it to -1. */
void close_fds(int *fds, size_t count);
