/* Puts a line of --each into a shell script, as text. */
#pragma once

/* script, with each {} standing for line. The caller frees it. */
char *script_with_line(const char *script, const char *line);
