/* What the daemon, the launcher and keepers say to each other.
 *
 * The daemon sends orders. A keeper answers with reports, each of which is its whole state, so any
 * one is enough for a daemon that has just connected. The same report is what it leaves on disk.
 *
 * A daemon meets keepers of every earlier release. To change a layout or a meaning, raise the
 * version and go on speaking the old ones. The decoders do no I/O and trust nothing. */
#pragma once

#include "lib/core/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define KEEPER_VERSION 1

/* Standard output and standard error, as indexes and as bits of a mask. */
#define OUTPUT_COUNT 2
#define OUTPUT_BIT(output) (1U << (output))
#define ALL_OUTPUTS (OUTPUT_BIT(OUTPUT_COUNT) - 1)

/* Whose commands may run. It is fixed when the launcher starts. */
struct launch_policy {
    uid_t daemon_uid;
    bool has_group;
    gid_t group;
    bool root_jobs;
    bool privileged; /* started as root with `user` set; otherwise only daemon_uid may run */
};

/* What a keeper is given. It opens no path of the daemon's. */
enum keeper_fd {
    KEEPER_CONNECTION, /* to this daemon */
    KEEPER_LISTENER,   /* for later daemons */
    KEEPER_RECORD,     /* the file in which it leaves its last report */
    KEEPER_FD_COUNT,
};

/* The launcher gets one hello, and then a request for each keeper. */
struct launcher_hello {
    uint32_t version;
    struct launch_policy policy;
};

struct launch_request {
    uid_t uid;
    int nice;
};

enum order_kind {
    ORDER_START, /* run a command; this also tells that the last outcome is committed */
    ORDER_STOP,
    ORDER_SWEEP, /* end what a dead keeper left of its command */
    ORDER_KIND_COUNT,
};

/* The files that may come with an order, in this sequence. */
enum order_file {
    FILE_STDOUT, /* a keeper holds on to an output file until it has written to it */
    FILE_STDERR,
    FILE_COMMAND,
    FILE_INPUT,
    ORDER_FILE_COUNT,
};

struct order {
    uint32_t version;
    uint32_t kind;
    uint64_t job;
    uint32_t attempt;
    uint32_t files;     /* a bit for each order_file that is attached */
    int64_t timeout_us; /* or NEVER */
    int64_t grace_us;
    int64_t max_log;
    int64_t min_free;
};

enum phase {
    PHASE_IDLE,
    PHASE_RUNNING,
    PHASE_ENDED,
    PHASE_REFUSED, /* there is no keeper, and the message says why */
    PHASE_COUNT,
};

enum ending {
    ENDING_FINISHED, /* by itself, or because it was stopped */
    ENDING_TIMEOUT,
    ENDING_SPAWN,
    ENDING_LOST,
    ENDING_COUNT,
};

#define NO_EXIT_CODE (-1)
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct result {
    uint8_t ending;
    uint8_t stopped;
    uint8_t truncated;
    uint8_t has_usage;
    int16_t exit_code; /* or NO_EXIT_CODE */
    int16_t signal;    /* or 0 */
    int64_t cpu_us;
    int64_t max_rss_bytes;
    char message[400]; /* the cause of ENDING_SPAWN and ENDING_LOST */
};

/* Where a cluster has put the job. What is not known is zero or empty. */
struct placement {
    uint32_t id;
    char node[68];
    char reason[128];
};

/* By which a command's processes can be known after their keeper's death. */
struct trace {
    int64_t pid;     /* of the first one, which leads their session; or 0 */
    int64_t born_us; /* on CLOCK_BOOTTIME, a time at which that pid was the command's */
    uint64_t pipes[OUTPUT_COUNT]; /* the inode numbers of its outputs */
};

struct keeper_report {
    uint32_t version;
    uint32_t phase;
    uint64_t job;
    uint32_t attempt;
    uint32_t written;   /* a mask of the outputs whose files are no longer empty */
    struct trace trace; /* only in the record */
    struct placement placement;
    struct result result;
};

_Static_assert(sizeof(struct order) == 56, "the layout belongs to the version");
_Static_assert(sizeof(struct keeper_report) == 680, "the layout belongs to the version");

/* Each returns 0, -EPROTONOSUPPORT for a version that we do not speak, or -EBADMSG. */
int order_decode(const void *data, size_t size, struct order *out);
int report_decode(const void *data, size_t size, struct keeper_report *out);

/* What there is to say when an order has just been taken. */
struct keeper_report report_of_start(const struct order *order);

/* A keeper's record holds one report. Both return 0 or a negative errno. */
int record_read(int fd, struct keeper_report *out);
int record_write(int fd, const struct keeper_report *report);

/* Ends a result with a cause. */
PRINTF_LIKE(3, 4)
void result_fail(struct result *result, enum ending ending, const char *format, ...);

/* A command is a run of strings, each made of one of these tags, its text and a NUL. */
enum command_tag {
    TAG_ARGUMENT = 'a',
    TAG_VARIABLE = 'e', /* NAME=value */
    TAG_DIRECTORY = 'd',
    TAG_SLURM_NAME = 'n',   /* run it on Slurm, under this job name */
    TAG_SLURM_OPTION = 'o', /* an argument for srun */
};

/* Every command has these variables, and together they tell its processes from all others. */
#define JOB_ID_VARIABLE "TASKPOOL_JOB_ID"
#define ATTEMPT_VARIABLE "TASKPOOL_ATTEMPT"
#define SOCKET_VARIABLE "TASKPOOL_SOCKET"

/* The lists end with NULL. The strings point into the bytes that were decoded. */
struct command {
    char **argv;
    char **variables;
    char **slurm_options;
    const char *directory;  /* or NULL for the user's home */
    const char *slurm_name; /* or NULL for this machine */
};

/* Returns 0 or -EBADMSG. */
int command_decode(char *data, size_t size, struct command *out);
void command_clear(struct command *command);
