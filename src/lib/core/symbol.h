/* Keeps internal functions out of the way of programs that link the library. */
#pragma once

/* Ends a declaration. The function is not exported from the shared library, and in the static one
 * its name cannot clash with a program's own. */
#define CORE_SYMBOL(name) __asm__("tp__" #name) __attribute__((visibility("hidden")))
