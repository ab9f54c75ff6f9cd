/* taskpool top, in the program taskpool: hands the command line to taskpool-top. */
#include "base/paths.h"
#include "cli/terminal/say.h"
#include "cli/verbs/top.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int top_run(struct invocation *invocation)
{
    char *path = path_of_program("taskpool-top", PKGLIBEXECDIR);

    execv(path, invocation->argv);
    fail("cannot run %s: %s", path, strerror(errno));
}
