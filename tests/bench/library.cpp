/* libtaskpool beside Asio, oneTBB and Boost.Fiber.
 *
 *     library [ROW [ROUNDS]]     only the rows whose name starts with ROW
 *
 * The contenders take turns, and each figure is the median of the rounds. Where a library has two
 * ways to submit from a task, the faster counts.
 */
#include "library_pools.h"

#include <algorithm>
#include <boost/fiber/all.hpp>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start)
{
    return std::chrono::duration<double>(Clock::now() - start).count();
}

double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

/* Each thread counts its tasks on a cache line of its own, so that counting costs next to nothing.
 */
struct alignas(128) Counter {
    std::atomic<size_t> tasks;
};

Counter counters[64];
std::atomic<unsigned> counters_taken;

void count_task()
{
    thread_local Counter *mine;

    if (!mine)
        mine = &counters[counters_taken++];
    mine->tasks.store(mine->tasks.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

size_t tasks_counted()
{
    size_t sum = 0;

    for (unsigned i = 0; i < counters_taken; i++)
        sum += counters[i].tasks;
    return sum;
}

/* Millions of tasks a second, from the first submission until the last task has run. */
double rate_of(size_t tasks, const std::function<void()> &submit)
{
    size_t goal = tasks_counted() + tasks;
    Clock::time_point start = Clock::now();
    submit();
    while (tasks_counted() < goal)
        std::this_thread::sleep_for(200us);
    double elapsed = seconds_since(start);

    if (tasks_counted() != goal)
        throw std::logic_error("a task ran twice");
    return tasks / elapsed / 1e6;
}

void empty_task(void *)
{
    count_task();
}

void microsecond_task(void *)
{
    for (Clock::time_point end = Clock::now() + 1us; Clock::now() < end;)
        continue;
    count_task();
}

constexpr size_t EMPTY_TASKS = 1 << 19, MICROSECOND_TASKS = 1 << 16;

enum Load {
    OUTSIDE,
    STRAND,
    FAN_OUT,
    CHAINS,
    MICROSECOND
};

template <class Pool> struct Loads {
    static inline Pool *pool;

    /* The tasks form a binary tree, numbered from 1 as in a heap. */
    static void branch(void *arg)
    {
        uintptr_t n = reinterpret_cast<uintptr_t>(arg);

        if (2 * n < EMPTY_TASKS) {
            pool->spawn(branch, 2 * n);
            pool->spawn(branch, 2 * n + 1);
        }
        count_task();
    }

    static void link(void *arg)
    {
        uintptr_t left = reinterpret_cast<uintptr_t>(arg);

        if (left > 1)
            pool->spawn(link, left - 1);
        count_task();
    }

    static double produce(void (Pool::*submit)(tp_fn *, uintptr_t), tp_fn *fn, size_t tasks)
    {
        return rate_of(tasks, [=] {
            for (size_t n = 0; n < tasks; n++)
                (pool->*submit)(fn, n);
        });
    }

    static double run(Load load, unsigned workers)
    {
        switch (load) {
        case OUTSIDE:
            return produce(&Pool::post, empty_task, EMPTY_TASKS);
        case STRAND:
            return produce(&Pool::serialize, empty_task, EMPTY_TASKS);
        case MICROSECOND:
            return produce(&Pool::post, microsecond_task, MICROSECOND_TASKS);
        case FAN_OUT:
            return rate_of(EMPTY_TASKS - 1, [] { pool->post(branch, 1); });
        default:
            return rate_of(EMPTY_TASKS, [=] {
                for (unsigned chain = 0; chain < workers; chain++)
                    pool->post(link, EMPTY_TASKS / workers);
            });
        }
    }

    /* The first run starts the pool's threads and touches its memory. */
    static double rate(Load load, unsigned workers)
    {
        Pool instance(workers);

        pool = &instance;
        run(load, workers);
        return run(load, workers);
    }
};

std::atomic<Clock::time_point> woke_at;

/* Microseconds from a post to the start of its task, when the workers have long been asleep. */
template <class Pool> double wake_up_time(unsigned workers)
{
    Pool pool(workers);
    std::vector<double> times;

    for (uintptr_t n = 0; n < 100; n++) {
        std::this_thread::sleep_for(500us);
        Clock::time_point start = Clock::now();
        pool.post([](void *) { woke_at = Clock::now(); }, n);
        while (woke_at.load() < start)
            std::this_thread::sleep_for(500us);
        times.push_back(std::chrono::duration<double, std::micro>(woke_at.load() - start).count());
    }
    return median(times);
}

double cpu_microseconds(clockid_t clock)
{
    timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

/* Microseconds of CPU that a worker uses in half a second with nothing to do. */
double idle_cpu_time()
{
    static std::atomic<clockid_t> clock;
    OurPool<1, false> pool(1);

    rate_of(1, [&] {
        pool.post(
            [](void *) {
                clockid_t own;

                pthread_getcpuclockid(pthread_self(), &own);
                clock = own;
                count_task();
            },
            0);
    });
    std::this_thread::sleep_for(50ms);
    double before = cpu_microseconds(clock);
    std::this_thread::sleep_for(500ms);
    return cpu_microseconds(clock) - before;
}

constexpr size_t YIELDERS = 8, YIELDS_EACH = 100000;

/* Millions of yields a second, among several coroutines on one thread. */
double our_yield_rate()
{
    tp_work_fn *yielder = [](void *, void **) {
        for (size_t i = 0; i < YIELDS_EACH; i++) {
            tp_coroutine_yield();
            count_task();
        }
        return 0;
    };
    tp_coroutine_pool *pool;

    check(tp_coroutine_pool_new(&pool, nullptr));
    double rate = rate_of(YIELDERS * YIELDS_EACH, [=] {
        for (size_t i = 0; i < YIELDERS; i++)
            check(tp_coroutine_submit(pool, yielder, nullptr, nullptr, nullptr));
        check(tp_coroutine_pool_schedule(pool, TP_FOREVER));
    });
    tp_coroutine_pool_free(pool);
    return rate;
}

double boost_yield_rate()
{
    auto yielder = [] {
        for (size_t i = 0; i < YIELDS_EACH; i++) {
            boost::this_fiber::yield();
            count_task();
        }
    };

    return rate_of(YIELDERS * YIELDS_EACH, [=] {
        std::vector<boost::fibers::fiber> fibers;

        for (size_t i = 0; i < YIELDERS; i++)
            fibers.emplace_back(yielder);
        for (boost::fibers::fiber &fiber : fibers)
            fiber.join();
    });
}

std::string wanted_rows;
int rounds = 7;

bool is_wanted(const std::string &row)
{
    return row.rfind(wanted_rows, 0) == 0;
}

/* So that no contender meets another's threads, or what it has left in the heap. */
double measure_in_child(const std::function<double()> &measure)
{
    int channel[2];
    double figure;

    check(pipe(channel) ? -errno : 0);
    pid_t child = fork();
    check(child < 0 ? -errno : 0);
    if (!child) {
        figure = measure();
        _exit(write(channel[1], &figure, sizeof figure) != sizeof figure);
    }
    close(channel[1]);
    if (read(channel[0], &figure, sizeof figure) != sizeof figure)
        throw std::runtime_error("a contender failed");
    close(channel[0]);
    waitpid(child, nullptr, 0);
    return figure;
}

std::vector<double> medians(const std::vector<std::function<double()>> &contenders)
{
    std::vector<std::vector<double>> samples(contenders.size());
    std::vector<double> result;

    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < contenders.size(); i++)
            samples[i].push_back(measure_in_child(contenders[i]));
    }
    for (const std::vector<double> &sample : samples)
        result.push_back(median(sample));
    return result;
}

const char *verdict(bool is_met)
{
    return is_met ? "met" : "MISSED";
}

const struct Row {
    const char *name;
    Load load;
    unsigned workers;
    double bar;
} rows[] = {
    { "outside/1", OUTSIDE, 1, 2 },         { "outside/2", OUTSIDE, 2, 2 },
    { "strand/1", STRAND, 1, 2 },           { "strand/2", STRAND, 2, 2 },
    { "fan-out/1", FAN_OUT, 1, 1.5 },       { "fan-out/2", FAN_OUT, 2, 1.5 },
    { "chains/1", CHAINS, 1, 1.5 },         { "chains/2", CHAINS, 2, 1.5 },
    { "microsecond/1", MICROSECOND, 1, 1 }, { "microsecond/2", MICROSECOND, 2, 1 },
    { "outside/8", OUTSIDE, 8, 1 },         { "fan-out/8", FAN_OUT, 8, 1 },
    { "microsecond/8", MICROSECOND, 8, 1 },
};

template <bool B> using OurFlatPool = OurPool<1, B>;
template <bool B> using OurRankedPool = OurPool<8, B>;

template <template <bool> class Pool>
void enter(std::vector<std::function<double()>> &contenders, const Row &row)
{
    contenders.push_back([=] { return Loads<Pool<false>>::rate(row.load, row.workers); });
    if (row.load == FAN_OUT || row.load == CHAINS)
        contenders.push_back([=] { return Loads<Pool<true>>::rate(row.load, row.workers); });
}

void compare_rates(const Row &row)
{
    std::vector<std::function<double()>> contenders;

    enter<OurFlatPool>(contenders, row);
    enter<OurRankedPool>(contenders, row);
    enter<AsioPool>(contenders, row);
    enter<TbbPool>(contenders, row);

    std::vector<double> rates = medians(contenders);
    size_t ways = rates.size() / 4;
    auto best = [&](size_t pool) {
        return std::max(rates[pool * ways], rates[(pool + 1) * ways - 1]);
    };
    double flat = best(0), ranked = best(1), asio = best(2), tbb = best(3);
    double peer = std::max(asio, tbb);

    std::printf("%-14s %7.2f %7.2f %7.2f %7.2f %7.2f %7.2f %5.1f  %s\n", row.name, flat, ranked,
                asio, tbb, flat / peer, ranked / peer, row.bar,
                verdict(std::min(flat, ranked) / peer >= row.bar));
}

void compare_wake_ups(const std::string &name, unsigned workers)
{
    std::vector<double> times = medians({
        [=] { return wake_up_time<OurFlatPool<false>>(workers); },
        [=] { return wake_up_time<OurRankedPool<false>>(workers); },
        [=] { return wake_up_time<AsioPool<false>>(workers); },
    });

    std::printf("%-14s %.1f us, %.1f us with 8 priorities, Asio %.1f us; bar: no slower  %s\n",
                name.c_str(), times[0], times[1], times[2],
                verdict(std::max(times[0], times[1]) <= times[2]));
}

void compare_yields()
{
    std::vector<double> rates = medians({ our_yield_rate, boost_yield_rate });

    std::printf("%-14s %.1f ns, Boost.Fiber %.1f ns; ratio %.2f, bar 2.0  %s\n", "yield",
                1e3 / rates[0], 1e3 / rates[1], rates[0] / rates[1],
                verdict(rates[0] >= 2 * rates[1]));
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 1)
        wanted_rows = argv[1];
    if (argc > 2)
        rounds = std::max(1, std::atoi(argv[2]));
    std::setvbuf(stdout, nullptr, _IOLBF, 0);

    std::printf("Million tasks a second, ours with 1 and 8 priorities; medians of %d rounds\n",
                rounds);
    std::printf("%-14s %7s %7s %7s %7s %7s %7s %5s\n", "load/workers", "ours 1", "ours 8", "Asio",
                "oneTBB", "ratio 1", "ratio 8", "bar");
    for (const Row &row : rows) {
        if (is_wanted(row.name))
            compare_rates(row);
    }
    for (unsigned workers : { 1, 2 }) {
        std::string name = "wake-up/" + std::to_string(workers);

        if (is_wanted(name))
            compare_wake_ups(name, workers);
    }
    if (is_wanted("idle")) {
        double used = measure_in_child(idle_cpu_time);

        std::printf("%-14s %.0f us of CPU in 0.5 s; bar: none  %s\n", "idle", used, verdict(!used));
    }
    if (is_wanted("yield"))
        compare_yields();
    return 0;
}
