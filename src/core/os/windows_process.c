// The clock, randomness, threads and the exit, as Windows has them.
#include "core/os/os.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <stdlib.h>
#include <windows.h>

#include <bcrypt.h> // which needs windows.h before it

enum { MAX_ENTROPY = 1 << 30 }; // bytes in one call

double ms_os_clock(void) {
  LARGE_INTEGER now;
  LARGE_INTEGER frequency;
  (void)QueryPerformanceCounter(&now);
  (void)QueryPerformanceFrequency(&frequency);
  return (double)now.QuadPart / (double)frequency.QuadPart;
}

void ms_os_sleep(unsigned milliseconds) {
  Sleep(milliseconds);
}

// A console takes them once it is asked to.
bool ms_os_is_terminal(int stream) {
  HANDLE console = GetStdHandle(stream == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

bool ms_os_random(void *bytes, size_t size, ms_error *error) {
  for (size_t at = 0; at < size; at += MAX_ENTROPY) {
    ULONG count = size - at < MAX_ENTROPY ? (ULONG)(size - at) : MAX_ENTROPY;
    NTSTATUS status =
        BCryptGenRandom(NULL, (UCHAR *)bytes + at, count, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    if (status < 0) {
      return ms_fail(error, MS_IO_ERROR, 0, "cannot get random bytes: status %lx", (ULONG)status);
    }
  }
  return true;
}

// The library's only global state, as a process has only one exit. It takes no lock, which a thread
// might hold when the exit ends it.
static volatile LONG delays;
static volatile LONG exiting;

typedef void any_function(void);

static any_function *find_function(const wchar_t *library, const char *name) {
  HMODULE loaded = GetModuleHandleW(library);
  return loaded ? (any_function *)GetProcAddress(loaded, name) : NULL;
}

// ExitProcess ends all other threads, and only then calls what DLLs have left to do.
static bool threads_are_gone(void) {
  any_function *ask = find_function(L"ntdll.dll", "RtlDllShutdownInProgress");
  return !ask || ((BOOLEAN(NTAPI *)(void))ask)();
}

static void __cdecl await_delays(void) {
  (void)InterlockedExchange(&exiting, 1);
  while (InterlockedOr(&delays, 0) > 0 && !threads_are_gone()) Sleep(1);
}

// So a DLL's own `atexit` comes too late. `exit` first runs the list of the C runtime that it
// belongs to, and Lua's runtime need not be ours, so this joins the list of each one that is
// loaded.
static BOOL CALLBACK watch_exit(INIT_ONCE *once, void *argument, void **result) {
  static const struct {
    const wchar_t *library;
    const char *name;
  } runtimes[] = {{L"ucrtbase.dll", "_crt_atexit"}, {L"ucrtbased.dll", "_crt_atexit"},
                  {L"msvcr120.dll", "atexit"},      {L"msvcr110.dll", "atexit"},
                  {L"msvcr100.dll", "atexit"},      {L"msvcrt.dll", "atexit"}};
  (void)once, (void)argument, (void)result;
  HMODULE self = NULL;
  DWORD keep_loaded = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
  if (!GetModuleHandleExW(keep_loaded, (const wchar_t *)runtimes, &self)) return FALSE;
  for (size_t i = 0; i < ARRAYSIZE(runtimes); i++) {
    any_function *join = find_function(runtimes[i].library, runtimes[i].name);
    if (join) (void)((int(__cdecl *)(void(__cdecl *)(void)))join)(await_delays);
  }
  return atexit(await_delays) == 0; // for a program that has the runtime linked in
}

void ms_os_await_delays(void) {
  await_delays();
}

static SRWLOCK process_lock = SRWLOCK_INIT;

// A thread that the exit has ended may have held it.
void ms_os_lock_process(void) {
  if (!InterlockedOr(&exiting, 0) || !threads_are_gone()) AcquireSRWLockExclusive(&process_lock);
}

void ms_os_unlock_process(void) {
  if (!InterlockedOr(&exiting, 0) || !threads_are_gone()) ReleaseSRWLockExclusive(&process_lock);
}

bool ms_os_delay_exit(void) {
  static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
  if (!InitOnceExecuteOnce(&once, watch_exit, NULL, NULL)) return false;
  (void)InterlockedIncrement(&delays);
  if (!InterlockedOr(&exiting, 0)) return true;
  ms_os_end_delay();
  return false;
}

void ms_os_end_delay(void) {
  (void)InterlockedDecrement(&delays);
}

struct ms_os_worker {
  SRWLOCK lock;
  CONDITION_VARIABLE changed;
  HANDLE thread;
  void (*run)(void *);
  void *argument;
};

ms_os_worker *ms_os_worker_new(void) {
  ms_os_worker *worker = malloc(sizeof *worker);
  if (worker) *worker = (ms_os_worker){.lock = SRWLOCK_INIT, .changed = CONDITION_VARIABLE_INIT};
  return worker;
}

static void join(ms_os_worker *worker) {
  if (!worker->thread) return;
  (void)WaitForSingleObject(worker->thread, INFINITE);
  (void)CloseHandle(worker->thread);
  worker->thread = NULL;
}

void ms_os_worker_free(ms_os_worker *worker) {
  join(worker);
  free(worker);
}

static unsigned __stdcall run_worker(void *argument) {
  ms_os_worker *worker = argument;
  worker->run(worker->argument);
  return 0;
}

bool ms_os_worker_start(ms_os_worker *worker, void (*run)(void *), void *argument) {
  join(worker);
  worker->run = run;
  worker->argument = argument;
  worker->thread = (HANDLE)_beginthreadex(NULL, 0, run_worker, worker, 0, NULL);
  return worker->thread != NULL;
}

void ms_os_worker_lock(ms_os_worker *worker) {
  AcquireSRWLockExclusive(&worker->lock);
}

void ms_os_worker_unlock(ms_os_worker *worker) {
  ReleaseSRWLockExclusive(&worker->lock);
}

void ms_os_worker_wait(ms_os_worker *worker) {
  (void)SleepConditionVariableSRW(&worker->changed, &worker->lock, INFINITE, 0);
}

void ms_os_worker_wake(ms_os_worker *worker) {
  WakeAllConditionVariable(&worker->changed);
}

#endif
