/* Which daemon the command talks to, how to reach it, and what to do when that fails. */
#include "cli/client/endpoint.h"

#include "base/memory.h"
#include "base/paths.h"
#include "cli/terminal/say.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_SOCKET SYSTEM_SOCKET_DIR "/" SOCKET_NAME
#define OR_PRIVATE "or use a daemon of your own: taskpool --private"

static struct endpoint private_endpoint(void)
{
    char *dir = path_state_dir();

    if (!dir)
        fail("there is no home for a daemon of your own; set HOME, or give --socket");

    struct endpoint endpoint = { ENDPOINT_PRIVATE, xasprintf("%s/" SOCKET_NAME, dir) };
    free(dir);
    return endpoint;
}

struct endpoint endpoint_choose(const char *socket, bool private)
{
    if (socket && private)
        fail_usage("give --socket or --private, not both");
    if (private)
        return private_endpoint();

    const char *path = socket ? socket : getenv("TASKPOOL_SOCKET");
    if (!path || !*path) {
        if (access(SYSTEM_SOCKET_DIR, F_OK) != 0)
            return private_endpoint();
        path = SYSTEM_SOCKET;
    }
    return (struct endpoint){
        .kind = strcmp(path, SYSTEM_SOCKET) == 0 ? ENDPOINT_SYSTEM : ENDPOINT_NAMED,
        .path = xstrdup(path),
    };
}

int endpoint_connect(const struct endpoint *endpoint)
{
    struct sockaddr_un address;
    int err = path_to_address(endpoint->path, &address);
    if (err)
        return err;

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        err = -errno;
        close(fd);
        return err;
    }
    return fd;
}

bool endpoint_is_down(int err)
{
    return err == -ENOENT || err == -ECONNREFUSED;
}

static bool group_lists(const struct group *group, const char *user)
{
    for (char **member = group->gr_mem; *member; member++) {
        if (strcmp(*member, user) == 0)
            return true;
    }
    return false;
}

static noreturn void fail_denied(const char *path)
{
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = NULL;
    struct stat info;

    if (stat(path, &info) == 0 && (info.st_mode & S_IWGRP))
        group = getgrgid(info.st_gid);
    if (!user || !group) {
        say("you may not use %s: %s", path, strerror(EACCES));
        fail("ask its owner to set socket_group and socket_mode, " OR_PRIVATE);
    }
    if (group_lists(group, user->pw_name)) {
        say("you joined the group %s after this session began", group->gr_name);
        fail("log in again, or run: newgrp %s", group->gr_name);
    }
    say("only members of the group %s may use %s", group->gr_name, path);
    say("to join it, run this and log in again: sudo usermod -aG %s %s", group->gr_name,
        user->pw_name);
    fail(OR_PRIVATE);
}

void endpoint_fail(const struct endpoint *endpoint, int err)
{
    if (err == -EACCES)
        fail_denied(endpoint->path);
    if (err == -ENAMETOOLONG)
        fail("%s is too long a path for a socket", endpoint->path);
    if (!endpoint_is_down(err))
        fail("cannot connect to %s: %s", endpoint->path, strerror(-err));

    if (endpoint->kind == ENDPOINT_SYSTEM) {
        say("the taskpoold service is not running");
        say("start it: sudo systemctl start taskpoold.socket taskpoold.service");
        fail(OR_PRIVATE);
    }
    say("no daemon is listening on %s", endpoint->path);
    fail("start one: taskpoold --socket %s", endpoint->path);
}

bool endpoint_is_inherited(const struct endpoint *endpoint)
{
    const char *path = getenv("TASKPOOL_SOCKET");
    struct stat ours, theirs;

    if (!path)
        return false;
    if (strcmp(path, endpoint->path) == 0)
        return true;
    return stat(path, &theirs) == 0 && stat(endpoint->path, &ours) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}
