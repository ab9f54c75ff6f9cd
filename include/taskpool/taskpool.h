/* All of libtaskpool. The rules that hold for every function are in base.h. */
#ifndef TASKPOOL_TASKPOOL_H
#define TASKPOOL_TASKPOOL_H

#include <taskpool/context.h>
#include <taskpool/coroutine.h>
#include <taskpool/executor.h>
#include <taskpool/flow.h>
#include <taskpool/future.h>
#include <taskpool/message_queue.h>
#include <taskpool/resource_pool.h>
#include <taskpool/strand.h>
#include <taskpool/timer.h>

#endif
