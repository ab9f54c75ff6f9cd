/* What every part of libtaskpool shares: time, allocators and the rules for options.
 *
 * Ownership: What a _new function makes is yours, until you free it or drop your reference. Structs
 *            of options are copied.
 * Threads:   Unless its entry says otherwise, any thread may call any function. The library holds
 *            no lock while it calls back, except into an allocator or a `prefer` function.
 *            A `discard`, `done` or listener callback borrows its thread, and must not wait.
 * Errors:    A function that can fail returns 0 or a negative errno, and sets its outputs only on
 *            success. One that allocates can return -ENOMEM.
 * Options:   NULL gives the defaults, as does a member left at zero. Set `size` to the size of the
 *            struct, so that later versions can add members. A missing size gives -EINVAL, and a
 *            member that this version does not know gives -E2BIG.
 */
#ifndef TASKPOOL_BASE_H
#define TASKPOOL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TP_BEGIN_DECLS extern "C" {
#define TP_END_DECLS }
#else
#define TP_BEGIN_DECLS
#define TP_END_DECLS
#endif

/* Durations are nanoseconds of the monotonic clock. A timeout of 0 or less does not wait. */
#define TP_MICROSECOND INT64_C(1000)
#define TP_MILLISECOND INT64_C(1000000)
#define TP_SECOND INT64_C(1000000000)
#define TP_FOREVER INT64_MAX

TP_BEGIN_DECLS

/* A callback. It must return: no longjmp and no C++ exception may leave it. */
typedef void tp_fn(void *arg);

/* A source of memory, aligned as malloc's is. Wherever one is asked for, NULL means malloc. What is
 * made for an executor uses the allocator of that executor's context.
 *
 * Ownership: It is not copied. Keep it alive until all that it allocated has been released.
 * Threads:   Called from any thread, perhaps under a lock, so it must not call the library.
 */
typedef struct tp_allocator {
    void *(*allocate)(void *self, size_t size); /* NULL when out of memory */
    void (*release)(void *self, void *memory);
    void *self;
} tp_allocator;

TP_END_DECLS

#endif
