/* Outside text, made fit for a terminal or a shell. Text is taken to be UTF-8. */
#pragma once

#include <stddef.h>

/* Makes the C library's wide-character functions work in UTF-8, whatever the user's locale. */
void use_utf8(void);

/* text with control codes and stray bytes spelled out, as in "\n" and "\x1b". If that takes more
 * than width columns it is cut, and ends in an ellipsis. The caller frees it. */
char *safe_text(const char *text, int width);

/* The columns that safe_text(text) takes when it is not cut. */
int safe_text_width(const char *text);

/* How many bytes of text belong on a line of width columns, once made safe. The line ends after
 * a space, if it has one. */
size_t safe_text_break(const char *text, int width);

/* text as one word for the shell, in quotes if it needs them. The caller frees it. */
char *shell_word(const char *text);
