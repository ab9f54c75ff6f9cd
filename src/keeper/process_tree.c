/* Reads the process table, and works out which part of it is the command's. */
#include "keeper/process_tree.h"

#include "base/clock.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Processes that we may not signal could go on forking for ever. */
#define MAX_FREEZE_ROUNDS 50

struct process {
    pid_t pid;
    pid_t parent;
    pid_t session;
    int64_t start_ticks;
    bool is_dead;
    bool is_member;
    bool is_new; /* the search before did not find it */
};

struct snapshot {
    struct process *processes;
    size_t count;
};

/* Returns 0, -ESRCH if the process has gone or is hidden from us, or another negative errno. */
static int read_process(pid_t pid, struct process *process)
{
    char path[32];
    char text[1024];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : -ESRCH;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    if (size <= 0)
        return -ESRCH;
    text[size] = '\0';

    /* The fields follow the program's name, which may itself hold anything. */
    const char *fields = strrchr(text, ')');
    char state;
    long threads;
    long long start_ticks;
    *process = (struct process){ .pid = pid };
    if (!fields || sscanf(fields,
                          ") %c %d %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                          "%*s %ld %*s %lld",
                          &state, &process->parent, &process->session, &threads, &start_ticks) != 5)
        return -ESRCH;
    process->start_ticks = start_ticks;

    /* A process whose first thread has exited looks like a zombie while the others run. */
    process->is_dead = (state == 'Z' || state == 'X') && threads <= 1;
    return 0;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static const struct process *find(const struct process *processes, size_t count, pid_t pid)
{
    const struct process key = { .pid = pid };

    return count ? bsearch(&key, processes, count, sizeof key, compare_pids) : NULL;
}

/* /proc lists processes in the order of their pids. */
static int take_snapshot(struct snapshot *out)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return -1;

    struct snapshot all = { 0 };
    size_t capacity = 0;
    int err = 0;
    for (struct dirent *entry; !err && (entry = readdir(proc));) {
        pid_t pid = strtol(entry->d_name, NULL, 10);
        if (pid <= 0)
            continue;

        all.processes =
            array_reserve(all.processes, &capacity, all.count + 1, sizeof *all.processes);
        err = read_process(pid, &all.processes[all.count]);
        if (!err)
            all.count++;
        else if (err == -ESRCH)
            err = 0;
    }
    closedir(proc);

    if (err) {
        free(all.processes);
        return -1;
    }
    *out = all;
    return 0;
}

static bool has_marks(const struct process_tree *tree, pid_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    bool found[TREE_MARK_COUNT] = { false };
    char *variable = NULL;
    size_t capacity = 0;
    while (getdelim(&variable, &capacity, '\0', file) > 0) {
        for (size_t i = 0; i < TREE_MARK_COUNT; i++)
            found[i] |= tree->marks[i] && strcmp(variable, tree->marks[i]) == 0;
    }
    free(variable);
    fclose(file);
    return memchr(found, false, sizeof found) == NULL;
}

static bool has_output(const struct trace *trace, pid_t pid)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        char path[32];
        char target[32] = "";
        uint64_t inode;

        snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
        if (readlink(path, target, sizeof target - 1) > 0 &&
            sscanf(target, "pipe:[%" SCNu64, &inode) == 1 &&
            (inode == trace->pipes[0] || inode == trace->pipes[1]))
            return true;
    }
    return false;
}

static bool is_in_session(const struct process_tree *tree, const struct process *process)
{
    return tree->trace.pid && process->session == tree->trace.pid;
}

static bool is_proved(const struct process_tree *tree, const struct process *process)
{
    if (tree->keeper)
        return process->parent == tree->keeper;

    /* The number alone is no proof: the session may have ended, and a later one have got it. */
    int64_t born_ticks = tree->trace.born_us / (SECOND / sysconf(_SC_CLK_TCK));
    if (is_in_session(tree, process) &&
        (process->start_ticks <= born_ticks || has_output(&tree->trace, process->pid)))
        return true;
    return process->start_ticks >= born_ticks && has_marks(tree, process->pid);
}

static bool was_member(const struct process_tree *tree, const struct process *process)
{
    const struct process *known = find(tree->members, tree->count, process->pid);

    return known && known->start_ticks == process->start_ticks;
}

static bool is_related(const struct process_tree *tree, const struct snapshot *all,
                       const struct process *process)
{
    if (tree->owns_session && is_in_session(tree, process))
        return true;

    const struct process *parent = find(all->processes, all->count, process->parent);
    return parent && parent->is_member && parent->start_ticks <= process->start_ticks;
}

/* Returns whether another pass might find more. */
static bool add_relatives(struct process_tree *tree, struct snapshot *all)
{
    bool changed = false;

    for (size_t i = 0; i < all->count; i++) {
        struct process *process = &all->processes[i];

        if (!process->is_member && is_related(tree, all, process)) {
            process->is_member = true;
            changed = true;
        }
        if (process->is_member && is_in_session(tree, process) && !tree->owns_session) {
            tree->owns_session = true;
            changed = true;
        }
    }
    return changed;
}

/* Brings the members up to date. Returns false if /proc could not be read. */
static bool search(struct process_tree *tree)
{
    struct snapshot all;
    if (take_snapshot(&all))
        return false;

    for (size_t i = 0; i < all.count; i++) {
        struct process *process = &all.processes[i];

        process->is_new = !was_member(tree, process);
        process->is_member = !process->is_new || is_proved(tree, process);
    }
    while (add_relatives(tree, &all))
        continue;

    /* A session's number is not reused while it has a process, so it is ours only until then. */
    bool session_lives = false;
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!all.processes[i].is_member || all.processes[i].is_dead)
            continue;
        session_lives |= is_in_session(tree, &all.processes[i]);
        all.processes[count++] = all.processes[i];
    }
    tree->owns_session &= session_lives;
    free(tree->members);
    tree->members = all.processes;
    tree->count = count;
    return true;
}

static void signal_process(const struct process *process, int number)
{
    int pidfd = syscall(SYS_pidfd_open, process->pid, 0);
    if (pidfd < 0)
        return;

    struct process now = { 0 };
    if (read_process(process->pid, &now) == 0 && now.start_ticks == process->start_ticks)
        syscall(SYS_pidfd_send_signal, pidfd, number, NULL, 0);
    close(pidfd);
}

static void signal_members(const struct process_tree *tree, int number)
{
    for (size_t i = 0; i < tree->count; i++)
        signal_process(&tree->members[i], number);
}

/* Returns whether there was any. A process with SIGSTOP pending cannot complete a fork. */
static bool freeze_new_members(struct process_tree *tree)
{
    bool found = false;

    for (size_t i = 0; i < tree->count; i++) {
        if (tree->members[i].is_new) {
            signal_process(&tree->members[i], SIGSTOP);
            found = true;
        }
    }
    return found;
}

void process_tree_terminate(struct process_tree *tree)
{
    for (int round = 0; round < MAX_FREEZE_ROUNDS; round++) {
        if (!search(tree) || !freeze_new_members(tree))
            break;
    }
    signal_members(tree, SIGTERM);
    signal_members(tree, SIGCONT);
}

bool process_tree_signal(struct process_tree *tree, int number)
{
    if (!search(tree))
        return true;
    if (number)
        signal_members(tree, number);
    return tree->count > 0;
}

void process_tree_clear(struct process_tree *tree)
{
    free(tree->members);
    *tree = (struct process_tree){ 0 };
}
