/* Completion for the shells. */
#pragma once

#include <stddef.h>

/* Prints what could stand in place of the last of words. */
void print_completions(char **words, size_t count);
