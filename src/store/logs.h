/* Jobs' output: one plain file for each stream of each attempt. No file means no output.
 *
 * Any thread may call these. They touch the disk, so the main loop does not. */
#pragma once

#include "job/job.h"

#include <sys/types.h>

struct logs;

struct log_name {
    job_id id;
    uint32_t attempt;
    enum stream stream;
};

struct log_limits {
    int64_t max_log;  /* bytes kept of each stream */
    int64_t min_free; /* with fewer bytes free on the disk, output is dropped */
};

/* Returns 0 or a negative errno. */
int logs_open(const char *state_dir, struct logs **out);
void logs_close(struct logs *logs);

/* These two do no I/O. */
void logs_set_limits(struct logs *logs, struct log_limits limits);
struct log_limits logs_get_limits(const struct logs *logs);

/* Whether min_free is left on the disk. It asks the kernel, which knows without reading. */
bool logs_have_room(const struct logs *logs);

/* Each returns a descriptor, for writing an empty file or for reading, or a negative errno. */
int logs_create(struct logs *logs, struct log_name name);
int logs_read(struct logs *logs, struct log_name name);

/* Makes a file on the same file system a log, by renaming it. Returns 0 or a negative errno. */
int logs_move_in(struct logs *logs, struct log_name name, int dir_fd, const char *file);

void logs_remove(struct logs *logs, struct log_name name);

/* Removes the logs of the jobs up to last_id that are not stored. Returns the highest id that has
 * a log, or last_id if that is higher. */
job_id logs_sweep(struct logs *logs, job_id last_id, bool (*is_stored)(void *arg, job_id id),
                  void *arg);

/* Writes one stream from inside the daemon, within the limits. The file is made by the first
 * byte. Begin with { .logs = logs, .name = name, .fd = -1 }, and use it from one thread at once. */
struct log_writer {
    struct logs *logs;
    struct log_name name;
    int fd;
    int64_t size;
    bool truncated;
};

void log_writer_write(struct log_writer *writer, const void *data, size_t size);
void log_writer_close(struct log_writer *writer);
