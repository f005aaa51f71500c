// The clock, randomness, threads and the exit, as POSIX has them.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#undef _GNU_SOURCE // it would select another strerror_r
#define _DEFAULT_SOURCE
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "core/os/os.h"

#ifndef _WIN32

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

double ms_os_clock(void) {
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void ms_os_sleep(unsigned milliseconds) {
  struct timespec time = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};
  (void)nanosleep(&time, NULL);
}

bool ms_os_is_terminal(int stream) {
  return isatty(stream);
}

// iOS does not allow getentropy, and Android has it only from API level 28.
#if defined(__APPLE__) || defined(__ANDROID__)

bool ms_os_random(void *bytes, size_t size, ms_error *error) {
  (void)error;
  arc4random_buf(bytes, size);
  return true;
}

#else

bool ms_os_random(void *bytes, size_t size, ms_error *error) {
  enum { MAX_ENTROPY = 256 }; // bytes in one call
  for (size_t at = 0; at < size; at += MAX_ENTROPY) {
    if (getentropy((char *)bytes + at, size - at < MAX_ENTROPY ? size - at : MAX_ENTROPY) != 0) {
      char reason[128] = "unknown error";
      (void)strerror_r(errno, reason, sizeof reason);
      return ms_fail(error, MS_IO_ERROR, 0, "cannot get random bytes: %s", reason);
    }
  }
  return true;
}

#endif

#ifdef __EMSCRIPTEN__ // which has no threads

void ms_os_lock_process(void) {
}
void ms_os_unlock_process(void) {
}
void ms_os_await_delays(void) {
}

#else

// This state is global, as a process has only one exit.
static struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  size_t count;
  bool exiting;
} delays = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};

void ms_os_lock_process(void) {
  (void)pthread_mutex_lock(&delays.lock);
}

void ms_os_unlock_process(void) {
  (void)pthread_mutex_unlock(&delays.lock);
}

// The child of a fork has none of the threads that would end them.
static void forget_delays(void) {
  delays.count = 0;
  ms_os_unlock_process();
}

void ms_os_await_delays(void) {
  ms_os_lock_process();
  delays.exiting = true;
  while (delays.count > 0) (void)pthread_cond_wait(&delays.changed, &delays.lock);
  ms_os_unlock_process();
}

static void watch_exit(void) {
  delays.exiting = pthread_atfork(ms_os_lock_process, ms_os_unlock_process, forget_delays) != 0 ||
                   atexit(ms_os_await_delays) != 0;
}

bool ms_os_delay_exit(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, watch_exit);
  ms_os_lock_process();
  bool delayed = !delays.exiting;
  delays.count += delayed;
  ms_os_unlock_process();
  return delayed;
}

void ms_os_end_delay(void) {
  ms_os_lock_process();
  delays.count--;
  (void)pthread_cond_broadcast(&delays.changed);
  ms_os_unlock_process();
}

struct ms_os_worker {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t thread;
  bool started;
  void (*run)(void *);
  void *argument;
};

ms_os_worker *ms_os_worker_new(void) {
  ms_os_worker *worker = malloc(sizeof *worker);
  if (worker && pthread_mutex_init(&worker->lock, NULL) == 0) {
    worker->started = false;
    if (pthread_cond_init(&worker->changed, NULL) == 0) return worker;
    (void)pthread_mutex_destroy(&worker->lock);
  }
  free(worker);
  return NULL;
}

static void join(ms_os_worker *worker) {
  if (worker->started) (void)pthread_join(worker->thread, NULL);
  worker->started = false;
}

void ms_os_worker_free(ms_os_worker *worker) {
  join(worker);
  (void)pthread_cond_destroy(&worker->changed);
  (void)pthread_mutex_destroy(&worker->lock);
  free(worker);
}

static void *run_worker(void *argument) {
  ms_os_worker *worker = argument;
  worker->run(worker->argument);
  return NULL;
}

// The thread starts with every signal blocked, so that the host's handlers never run on it.
bool ms_os_worker_start(ms_os_worker *worker, void (*run)(void *), void *argument) {
  join(worker);
  worker->run = run;
  worker->argument = argument;
  sigset_t all;
  sigset_t before;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_SETMASK, &all, &before);
  worker->started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
  (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
  return worker->started;
}

void ms_os_worker_lock(ms_os_worker *worker) {
  (void)pthread_mutex_lock(&worker->lock);
}

void ms_os_worker_unlock(ms_os_worker *worker) {
  (void)pthread_mutex_unlock(&worker->lock);
}

void ms_os_worker_wait(ms_os_worker *worker) {
  (void)pthread_cond_wait(&worker->changed, &worker->lock);
}

void ms_os_worker_wake(ms_os_worker *worker) {
  (void)pthread_cond_broadcast(&worker->changed);
}

#endif
#endif
