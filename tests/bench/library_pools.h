/* The thread pools that library.cpp compares, behind one interface:
 *
 *     Pool(workers)
 *     post(fn, n)      queue fn(n) from outside the pool
 *     spawn(fn, n)     likewise from one of its tasks
 *     serialize(fn, n) likewise from outside, through a strand
 */
#pragma once

#include <asio.hpp>
#include <atomic>
#include <system_error>
#include <taskpool/taskpool.h>
#include <tbb/concurrent_queue.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <thread>
#include <vector>

inline void check(int err)
{
    if (err)
        throw std::system_error(-err, std::generic_category());
}

inline void *as_arg(uintptr_t n)
{
    return reinterpret_cast<void *>(n);
}

/* Task n has priority n % Priorities, and goes through the strand of that priority. */
template <unsigned Priorities, bool Defers> class OurPool
{
    tp_context *context;
    tp_strand *strands[Priorities];
    tp_executor plain[Priorities], serial[Priorities];

  public:
    explicit OurPool(unsigned workers)
    {
        tp_context_options options = {};

        options.size = sizeof options;
        options.threads = workers;
        check(tp_context_new(&context, &options));
        for (unsigned i = 0; i < Priorities; i++) {
            plain[i] = tp_context_executor(context, i);
            check(tp_strand_new(&strands[i], plain[i]));
            serial[i] = tp_strand_executor(strands[i]);
        }
    }

    ~OurPool()
    {
        for (tp_strand *strand : strands)
            tp_strand_free(strand);
        tp_context_free(context);
    }

    void post(tp_fn *fn, uintptr_t n)
    {
        check(tp_post(plain[n % Priorities], fn, as_arg(n)));
    }

    void spawn(tp_fn *fn, uintptr_t n)
    {
        check((Defers ? tp_defer : tp_post)(plain[n % Priorities], fn, as_arg(n)));
    }

    void serialize(tp_fn *fn, uintptr_t n)
    {
        check(tp_post(serial[n % Priorities], fn, as_arg(n)));
    }
};

/* Asio is told the number of threads, which lets it take short cuts when there is one. */
template <bool Defers> class AsioPool
{
    using Executor = asio::io_context::executor_type;

    asio::io_context context;
    asio::executor_work_guard<Executor> guard{ context.get_executor() };
    asio::strand<Executor> strand{ context.get_executor() };
    std::vector<std::thread> threads;

  public:
    explicit AsioPool(unsigned workers) : context(workers)
    {
        for (unsigned i = 0; i < workers; i++)
            threads.emplace_back([this] { context.run(); });
    }

    ~AsioPool()
    {
        guard.reset();
        for (std::thread &thread : threads)
            thread.join();
    }

    void post(tp_fn *fn, uintptr_t n)
    {
        asio::post(context, [=] { fn(as_arg(n)); });
    }

    void spawn(tp_fn *fn, uintptr_t n)
    {
        if (Defers)
            asio::defer(context, [=] { fn(as_arg(n)); });
        else
            post(fn, n);
    }

    void serialize(tp_fn *fn, uintptr_t n)
    {
        asio::post(strand, [=] { fn(as_arg(n)); });
    }
};

/* A task either enqueues its children or, with Steals, runs them in a task group, which keeps them
 * on its own thread in no fair order. oneTBB has no strand, so this has a queue and a counter. */
template <bool Steals> class TbbPool
{
    tbb::global_control limit;
    tbb::task_arena arena;
    tbb::task_group group;
    tbb::concurrent_queue<std::pair<tp_fn *, uintptr_t>> strand;
    std::atomic<size_t> strand_length{ 0 };

    void run_strand()
    {
        std::pair<tp_fn *, uintptr_t> task;

        do {
            if (strand.try_pop(task))
                task.first(as_arg(task.second));
        } while (--strand_length);
    }

  public:
    explicit TbbPool(unsigned workers)
        : limit(tbb::global_control::max_allowed_parallelism, workers + 1), arena(workers, 0)
    {
        arena.initialize();
    }

    ~TbbPool()
    {
        arena.execute([this] { group.wait(); });
        while (strand_length)
            std::this_thread::yield();
    }

    void post(tp_fn *fn, uintptr_t n)
    {
        arena.enqueue([=] { fn(as_arg(n)); });
    }

    void spawn(tp_fn *fn, uintptr_t n)
    {
        if (Steals)
            group.run([=] { fn(as_arg(n)); });
        else
            post(fn, n);
    }

    void serialize(tp_fn *fn, uintptr_t n)
    {
        strand.emplace(fn, n);
        if (strand_length++ == 0)
            arena.enqueue([this] { run_strand(); });
    }
};
