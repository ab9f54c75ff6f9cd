/* Default places, after the XDG base directory specification. */
#include "base/paths.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] == '/' ? value : NULL;
}

static char *xdg_path(const char *variable, const char *in_home, const char *name)
{
    const char *base = absolute_variable(variable);

    if (base)
        return xasprintf("%s/%s", base, name);

    const char *home = absolute_variable("HOME");

    if (!home) {
        const struct passwd *user = getpwuid(getuid());

        if (!user)
            return NULL;
        home = user->pw_dir;
    }
    return xasprintf("%s/%s/%s", home, in_home, name);
}

char *path_state_dir(void)
{
    return xdg_path("XDG_STATE_HOME", ".local/state", "taskpool");
}

char *path_config_file(void)
{
    return xdg_path("XDG_CONFIG_HOME", ".config", "taskpool/taskpoold.conf");
}

char *path_of_program(const char *name, const char *installed_dir)
{
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
        char *beside = xasprintf("%s/%s", dirname(self), name);

        if (access(beside, X_OK) == 0)
            return beside;
        free(beside);
    }
    return xasprintf("%s/%s", installed_dir, name);
}

int path_make_dirs(const char *path, unsigned mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !strchr(path, '/'))
        return -errno;

    char *copy = xstrdup(path);
    int err = path_make_dirs(dirname(copy), mode);

    free(copy);
    if (err)
        return err;
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

int path_to_address(const char *path, struct sockaddr_un *address)
{
    size_t size = strlen(path) + 1;

    if (size > sizeof address->sun_path)
        return -ENAMETOOLONG;
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path, path, size);
    return 0;
}
