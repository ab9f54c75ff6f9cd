/* The directory "keepers" in the state directory. For a keeper called NAME it has:
 *
 *   NAME.socket                where a later daemon finds it
 *   NAME.record                what it leaves for a daemon that does not find it
 *   NAME.stdout, NAME.stderr   spare files, which become logs only if they are written to
 *
 * These touch the disk, so the main loop calls none but the first. Unless they say otherwise they
 * return 0 or a negative errno. */
#pragma once

#include "keeper/protocol.h"
#include "store/logs.h"

#define KEEPER_NAME_SIZE 32

/* Returns the directory's descriptor. */
int keeper_files_open(const char *state_dir);

/* Makes the socket and, unless there is one, the record. The last descriptor of the result is the
 * daemon's end of the connection. */
int keeper_files_create(int dir, const char *name, int fds[KEEPER_FD_COUNT + 1]);

/* Returns a connection, or -ESRCH if the keeper has gone. It does not wait for an answer. */
int keeper_files_connect(int dir, const char *name);

/* A keeper that was never made has the record of an idle one. */
int keeper_files_read_record(int dir, const char *name, struct keeper_report *out);

/* Returns the descriptor of an empty spare file. */
int keeper_files_create_spare(int dir, const char *name, enum stream stream);

/* Makes a spare file the given log. Returns -ENODATA if there is none, or it is empty. */
int keeper_files_publish(int dir, const char *name, struct logs *logs, struct log_name log);

void keeper_files_remove(int dir, const char *name);

/* Removes the files of every keeper that is_wanted does not claim. */
void keeper_files_clean(int dir, bool (*is_wanted)(const char *name, void *arg), void *arg);
