/* What the library's other parts ask of an executor. */
#pragma once

#include <taskpool/executor.h>

/* The context that runs the executor's tasks, or NULL if it has none. */
tp_context *executor_context(tp_executor executor);

/* The allocator for what is made for the executor. */
const tp_allocator *executor_allocator(tp_executor executor);
