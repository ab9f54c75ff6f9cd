/* Where things are by default. The caller frees what these return. */
#pragma once

#include <sys/un.h>

#define SYSTEM_SOCKET_DIR "/run/taskpool"
#define SOCKET_NAME "taskpool.sock"

/* The caller's own state directory and configuration file; NULL if the user has no home. */
char *path_state_dir(void);
char *path_config_file(void);

/* A program of ours: the one beside the running program if there is one, as in a build
 * directory, and otherwise the one in installed_dir. */
char *path_of_program(const char *name, const char *installed_dir);

/* As mkdir -p, with the given mode. Returns 0 or a negative errno. */
int path_make_dirs(const char *path, unsigned mode);

/* Returns 0, or -ENAMETOOLONG if path does not fit a socket address. */
int path_to_address(const char *path, struct sockaddr_un *address);
