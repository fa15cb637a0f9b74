/* A thread pool for jobs of a few microseconds, on cores that are shared with a web server.
 *
 * There is no barrier. Each thread has a range of tasks, and takes from the others' ranges once its
 * own is empty, so the caller waits only for tasks that have begun and never for a worker that is
 * asleep or descheduled. Whoever waits yields its core, and an idle worker soon sleeps.
 *
 * Arm reorders plain loads and stores, so two atomics carry all the data. Storing a range releases
 * the job and its inputs to whoever claims from it, and adding to `completed` releases the results.
 * `generation` and `sleepers` must stay sequentially consistent, or a wake-up can be lost.
 */
#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 64
#define STACK_BYTES (8 << 20)
#define SPINS_PER_YIELD 128
#define YIELDS_BEFORE_SLEEP 128
#define OWN_LINE __attribute__((aligned(64)))

#ifdef __aarch64__
#define PAUSE() __asm__ volatile("isb") /* `yield` takes no time on a core with one thread */
#else
#define PAUSE() __builtin_ia32_pause()
#endif

static struct {
    /* The next task in the low half and the end in the high half. */
    struct { _Atomic uint64_t bounds OWN_LINE; } ranges[MAX_THREADS];
    /* Read only by a thread that holds a task, so never while they change. */
    Task task OWN_LINE;
    const void *context;
    _Atomic int threads;
    _Atomic unsigned generation;
    _Atomic int completed OWN_LINE;
    _Atomic int sleepers OWN_LINE;
    _Atomic int taken;
    int workers;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
} pool;

/* Owners take from the front and thieves from the back, so an owner streams through memory. */
static int claim(int owner, int from_back) {
    _Atomic uint64_t *bounds = &pool.ranges[owner].bounds;
    uint64_t seen = atomic_load(bounds);
    for (;;) {
        uint32_t next = (uint32_t)seen, end = (uint32_t)(seen >> 32);
        if (next >= end) return -1;
        uint64_t rest = from_back ? seen - (UINT64_C(1) << 32) : seen + 1;
        if (atomic_compare_exchange_weak(bounds, &seen, rest)) return from_back ? end - 1 : next;
    }
}

static void drain(int thread) {
    int threads = atomic_load(&pool.threads), done = 0;
    for (int offset = 0; thread < threads && offset < threads; offset++) {
        int owner = (thread + offset) % threads;
        for (int index; (index = claim(owner, offset > 0)) >= 0; done++)
            pool.task(pool.context, index);
    }
    if (done) atomic_fetch_add(&pool.completed, done);
}

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD) PAUSE();
    else sched_yield();
}

static void *work(void *argument) {
    int thread = (int)(intptr_t)argument;
    for (unsigned seen = 0;; drain(thread)) {
        for (unsigned spins = 1; atomic_load(&pool.generation) == seen; spins++) {
            if (spins < SPINS_PER_YIELD * YIELDS_BEFORE_SLEEP) {
                relax(spins);
                continue;
            }
            pthread_mutex_lock(&pool.mutex);
            atomic_fetch_add(&pool.sleepers, 1);
            if (atomic_load(&pool.generation) == seen) pthread_cond_wait(&pool.wake, &pool.mutex);
            pthread_mutex_unlock(&pool.mutex);
        }
        seen = atomic_load(&pool.generation);
    }
    return NULL;
}

static void reset(void) {
    memset(&pool, 0, sizeof pool);
    pthread_mutex_init(&pool.mutex, NULL);
    pthread_cond_init(&pool.wake, NULL);
}

static pthread_key_t room_key;
static _Thread_local size_t room_bytes;

void *pool_room(size_t bytes) {
    void *room = pthread_getspecific(room_key);
    if (bytes <= room_bytes) return room;
    free(room);
    if (posix_memalign(&room, 64, room_bytes = bytes)) abort(); /* as a stack that cannot grow would */
    pthread_setspecific(room_key, room);
    return room;
}

__attribute__((constructor)) static void set_up(void) {
    reset();
    pthread_key_create(&room_key, free);
    pthread_atfork(NULL, NULL, reset); /* a forked child has no workers */
}

static int start_worker(int thread) {
    sigset_t all, previous; /* signals belong to the interpreter's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t handle;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int started = pthread_create(&handle, &attributes, work, (void *)(intptr_t)thread) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) pthread_detach(handle);
    return started;
}

int pool_acquire(int threads) {
    if (threads <= 1 || atomic_exchange(&pool.taken, 1)) return 1;
    if (threads > MAX_THREADS) threads = MAX_THREADS;
    while (pool.workers + 1 < threads && start_worker(pool.workers + 1)) pool.workers++;
    return threads; /* the range of a worker that could not start is taken by the others */
}

void pool_release(int threads) {
    if (threads > 1) atomic_store(&pool.taken, 0);
}

void pool_for(int threads, int count, Task task, const void *context) {
    if (threads == 1 || count <= 1) {
        for (int index = 0; index < count; index++) task(context, index);
        return;
    }
    pool.task = task;
    pool.context = context;
    atomic_store_explicit(&pool.completed, 0, memory_order_relaxed);
    atomic_store_explicit(&pool.threads, threads, memory_order_relaxed);
    for (uint64_t thread = 0; thread < (uint64_t)threads; thread++) {
        uint64_t first = thread * count / threads, end = (thread + 1) * count / threads;
        atomic_store_explicit(&pool.ranges[thread].bounds, end << 32 | first, memory_order_release);
    }
    atomic_fetch_add(&pool.generation, 1);
    if (atomic_load(&pool.sleepers)) {
        pthread_mutex_lock(&pool.mutex);
        atomic_store(&pool.sleepers, 0);
        pthread_cond_broadcast(&pool.wake);
        pthread_mutex_unlock(&pool.mutex);
    }
    drain(0);
    for (unsigned spins = 1; atomic_load(&pool.completed) < count; spins++) relax(spins);
}
