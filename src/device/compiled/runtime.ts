/**
 * The native device's memory and threads, in C. It is compiled and cached as a kernel is.
 *
 * A launch is a count of groups that are left. The caller and the workers take runs of them, shorter toward the end.
 * A thread reads the launch only after it has taken a run, and the caller waits until all runs are done, so a late
 * worker can never act on a stale launch. A launch that is over within a microsecond or two stays on the caller's core.
 */
export const runtimeSource = `#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// Nanoseconds: before a worker joins a launch; that a launch must last to repay waking sleepers; of polling before
// other threads are offered the core, and before sleep.
enum { joinAfter = 1000, wakeAfter = 30000, yieldAfter = 10000, sleepAfter = 300000 };

typedef int (*Run)(const void *slots, uint32_t first, uint32_t last);

// The host fills this in. The last field remembers how long the kernel took before.
typedef struct { Run run; uint32_t groups; uint32_t wasShort; uint64_t slots[]; } Launch;

// What threads contend for has a cache line of its own.
typedef struct {
  _Alignas(128) atomic_uint posted;
  _Alignas(128) atomic_uint left;
  const Launch *launch;
  _Alignas(128) atomic_uint unfinished;
  atomic_int failed, callerSleeps;
  _Alignas(128) atomic_int sleepers, closing;
  uint32_t threads, alarms;
  pthread_mutex_t lock;
  pthread_cond_t work, done;
  pthread_t workers[];
} Team;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ll + time.tv_nsec;
}

static void relax(void) {
#ifdef __aarch64__
  __asm__ volatile("isb");
#else
  __asm__ volatile("pause");
#endif
}

// One turn of a wait that began at this time. Gives 0 once it is time to sleep.
static int keepPolling(int64_t since) {
  const int64_t waited = now() - since;
  if (waited < yieldAfter) relax();
  else sched_yield();
  return waited < sleepAfter;
}

static void wake(Team *team) {
  pthread_mutex_lock(&team->lock);
  team->alarms++;
  pthread_mutex_unlock(&team->lock);
  pthread_cond_broadcast(&team->work);
}

// Takes and runs one run of groups, and gives their number. Runs are short, since cores that are shared differ in speed.
static uint32_t take(Team *team) {
  uint32_t left = atomic_load_explicit(&team->left, memory_order_relaxed), count;
  do {
    if (left == 0) return 0;
    count = 1 + left / (64 * team->threads);
  } while (!atomic_compare_exchange_weak(&team->left, &left, left - count));
  const Launch *launch = team->launch;
  const uint32_t first = launch->groups - left;
  if (launch->run(launch->slots, first, first + count)) team->failed = 1;
  return count;
}

static void *serve(void *given) {
  Team *team = given;
  uint32_t seen = 0;
  for (int64_t busyAt = now(); !team->closing;) {
    const uint32_t posted = team->posted;
    if (posted != seen) {
      seen = posted;
      for (const int64_t start = now(); now() - start < joinAfter;) relax();
      uint32_t done = 0;
      if (team->posted == posted) for (uint32_t count; (count = take(team));) done += count;
      if (done > 0 && atomic_fetch_sub(&team->unfinished, done) == done && team->callerSleeps) {
        pthread_mutex_lock(&team->lock);
        pthread_cond_signal(&team->done);
        pthread_mutex_unlock(&team->lock);
      }
      if (done > 0) busyAt = now();
    }
    if (keepPolling(busyAt)) continue;
    pthread_mutex_lock(&team->lock);
    team->sleepers++;
    for (const uint32_t alarms = team->alarms; alarms == team->alarms && !team->closing && team->left == 0;)
      pthread_cond_wait(&team->work, &team->lock);
    team->sleepers--;
    pthread_mutex_unlock(&team->lock);
    busyAt = now();
  }
  return 0;
}

static void awaitWorkers(Team *team) {
  for (const int64_t start = now(); team->unfinished > 0 && keepPolling(start););
  if (team->unfinished == 0) return;
  pthread_mutex_lock(&team->lock);
  team->callerSleeps = 1;
  while (team->unfinished > 0) pthread_cond_wait(&team->done, &team->lock);
  team->callerSleeps = 0;
  pthread_mutex_unlock(&team->lock);
}

// Gives 1 if the kernel divided an integer by zero.
int virial_launch(Team *team, Launch *launch) {
  if (launch->groups == 1 || team->threads == 1) return launch->run(launch->slots, 0, launch->groups);
  const int64_t start = now();
  team->launch = launch;
  team->unfinished = launch->groups;
  team->left = launch->groups;
  team->posted++;
  int isLong = !launch->wasShort, hasWoken = 0;
  uint32_t done = 0;
  for (uint32_t count = 1; count > 0; done += count = take(team)) {
    if (hasWoken || team->sleepers == 0 || !(isLong || now() - start > wakeAfter)) continue;
    wake(team);
    hasWoken = 1;
  }
  // The time that this thread would have taken alone.
  launch->wasShort = (double)(now() - start) * launch->groups < (double)wakeAfter * done;
  if (atomic_fetch_sub(&team->unfinished, done) > done) awaitWorkers(team);
  return team->failed && atomic_exchange(&team->failed, 0);
}

// Where the system refuses a thread, the others do its share.
Team *virial_start(uint32_t threads) {
  Team *team;
  if (posix_memalign((void **)&team, 128, sizeof(Team) + threads * sizeof(pthread_t))) return 0;
  memset(team, 0, sizeof(Team));
  pthread_mutex_init(&team->lock, 0);
  pthread_cond_init(&team->work, 0);
  pthread_cond_init(&team->done, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 4 << 20);
  // Signals are for Node's own thread.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  uint32_t started = 1;
  while (started < threads && pthread_create(&team->workers[started], &attributes, serve, team) == 0) started++;
  team->threads = started;
  pthread_sigmask(SIG_SETMASK, &before, 0);
  pthread_attr_destroy(&attributes);
  return team;
}

void virial_stop(Team *team) {
  team->closing = 1;
  wake(team);
  for (uint32_t k = 1; k < team->threads; k++) pthread_join(team->workers[k], 0);
  free(team);
}

// From this size on, memory is mapped: it is zero without being touched, and goes back to the system when it is freed.
enum { mappedFrom = 1 << 20, page = 4096 };

void *virial_allocate(size_t bytes) {
  void *memory;
  if (bytes < mappedFrom) return posix_memalign(&memory, 64, bytes) ? 0 : memset(memory, 0, bytes);
  memory = mmap(0, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) return 0;
#ifdef __linux__
  madvise(memory, bytes + page, MADV_HUGEPAGE);
  // Starting the compiler must not copy the tables of these pages.
  madvise(memory, bytes + page, MADV_DONTFORK);
#endif
  // Buffers start at different places in a page, or their like elements would all fall in one set of the cache.
  static atomic_uint count;
  return (char *)memory + (count++ * 5 * 64) % page;
}

void virial_free(void *memory, size_t bytes) {
  if (bytes < mappedFrom) free(memory);
  else munmap((void *)((uintptr_t)memory / page * page), bytes + page);
}

void virial_copy(char *to, size_t toOffset, const char *from, size_t fromOffset, size_t bytes) {
  memcpy(to + toOffset, from + fromOffset, bytes);
}
`;
