/* What the library knows about the calling thread. */
#pragma once

struct thread_state {
    struct runner *runner; /* of the context that it is running, innermost if several */
    struct worker *worker; /* the coroutine that it is in */
    unsigned nesting;      /* dispatches under way */
};

extern _Thread_local struct thread_state this_thread __attribute__((tls_model("initial-exec")));
