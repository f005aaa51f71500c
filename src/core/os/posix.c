// Files and folders, as POSIX has them.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#undef _GNU_SOURCE // it would select another strerror_r
#define _DEFAULT_SOURCE
#define _FILE_OFFSET_BITS 64
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "core/os/os.h"

#ifndef _WIN32

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/os/web.h"

enum {
  MAX_TRANSFER = 1 << 30, // bytes in one call
  MAX_LINKS = 40,         // in a chain
  LOCK_WAIT_MS = 100,
  PERMISSIONS = 0777,
  NEW_FILE = 0666,
};

// A file, by its name within an open folder or by a path of its own.
typedef struct {
  int folder;
  const char *folder_path;
  const char *name;
} location;

static location by_path(const char *path) {
  return (location){AT_FDCWD, "", path};
}

static location within(ms_folder *folder, const char *name) {
  const ms_os_folder *self = (ms_os_folder *)folder;
  return (location){(int)self->handle, self->path, name};
}

static ms_os_access *access_of(ms_folder *folder) {
  return &((ms_os_folder *)folder)->access;
}

static ms_os_access access_in(const struct stat *status) {
  return (ms_os_access){true, status->st_mode & PERMISSIONS, status->st_uid, status->st_gid};
}

static bool fail_because(ms_error *error, ms_code code, const char *verb, location file,
                         const char *reason) {
  return ms_fail_file(error, code, verb, file.folder_path, file.name, reason);
}

static bool fail_as(ms_error *error, ms_code code, const char *verb, location file) {
  char reason[128] = "unknown error";
  (void)strerror_r(errno, reason, sizeof reason);
  return fail_because(error, code, verb, file, reason);
}

static bool is_absent(void) {
  return errno == ENOENT || errno == ENOTDIR;
}

static bool fail(ms_error *error, const char *verb, location file) {
  return fail_as(error, is_absent() ? MS_FILE_NOT_FOUND : MS_IO_ERROR, verb, file);
}

static int open_file(location file, int flags, uint32_t mode) {
  int descriptor = -1;
  do {
    descriptor = openat(file.folder, file.name, flags | O_CLOEXEC, mode);
  } while (descriptor < 0 && errno == EINTR);
  return descriptor;
}

static int open_folder(const char *path) {
  return open_file(by_path(path), O_RDONLY | O_DIRECTORY, 0);
}

bool ms_os_kind_of(const char *path, ms_os_kind *kind, ms_error *error) {
  struct stat status;
  *kind = MS_OS_NOTHING;
  if (stat(path, &status) != 0) return is_absent() || fail(error, "examine", by_path(path));
  if (S_ISREG(status.st_mode)) *kind = MS_OS_FILE;
  if (S_ISDIR(status.st_mode)) *kind = MS_OS_DIRECTORY;
  return true;
}

bool ms_os_facts_of(const char *path, ms_os_facts *facts, ms_error *error) {
  struct stat status;
  if (stat(path, &status) != 0) return fail(error, "examine", by_path(path));
#ifdef __APPLE__
  struct timespec time = status.st_mtimespec;
#else
  struct timespec time = status.st_mtim;
#endif
  *facts =
      (ms_os_facts){(uint64_t)status.st_size, (double)time.tv_sec + (double)time.tv_nsec / 1e9};
  return true;
}

static bool read_bytes(int descriptor, location file, size_t size, ms_buffer *out,
                       ms_error *error) {
  if (size == SIZE_MAX || !ms_buffer_reserve(out, size + 1)) return ms_fail_memory(error);
  while (out->size < size) {
    size_t left = size - out->size;
    ssize_t got =
        read(descriptor, out->data + out->size, left < MAX_TRANSFER ? left : MAX_TRANSFER);
    if (got == 0) break;
    if (got > 0) out->size += (size_t)got;
    if (got < 0 && errno != EINTR) return fail(error, "read", file);
  }
  out->data[out->size] = 0;
  return true;
}

static bool check_regular(const struct stat *status, const char *verb, location file,
                          ms_error *error) {
  return S_ISREG(status->st_mode) ||
         fail_because(error, MS_IO_ERROR, verb, file,
                      S_ISDIR(status->st_mode) ? "it is a folder" : "it is not a regular file");
}

static bool read_file(location file, size_t most, bool whole, ms_os_access *access, ms_buffer *out,
                      ms_error *error) {
  int descriptor = open_file(file, O_RDONLY | O_NONBLOCK, 0); // opening a pipe would block
  if (descriptor < 0) return fail(error, "read", file);
  struct stat status = {0};
  bool ok = (fstat(descriptor, &status) == 0 || fail(error, "read", file)) &&
            check_regular(&status, "read", file, error);
  if (ok && access) *access = access_in(&status);
  uint64_t size = (uint64_t)status.st_size;
  if (ok && whole && size > most) {
    ok = fail_because(error, MS_LIMIT_EXCEEDED, "read", file, "it is larger than limits.bytes");
  }
  ok = ok && read_bytes(descriptor, file, size < most ? (size_t)size : most, out, error);
  (void)close(descriptor);
  return ok;
}

bool ms_os_read(const char *path, size_t max_bytes, ms_buffer *out, ms_error *error) {
  return read_file(by_path(path), max_bytes, true, NULL, out, error);
}

bool ms_os_read_start(const char *path, size_t count, ms_buffer *out, ms_error *error) {
  return read_file(by_path(path), count, false, NULL, out, error);
}

static bool read_names(DIR *stream, const char *path, ms_buffer *names, ms_error *error) {
  for (;;) {
    errno = 0;
    const struct dirent *entry = readdir(stream);
    if (!entry) return errno == 0 || fail(error, "list", by_path(path));
    const char *name = entry->d_name;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
    if (!ms_buffer_append(names, name, strlen(name) + 1)) return ms_fail_memory(error);
  }
}

bool ms_os_list(const char *path, ms_buffer *names, ms_error *error) {
  DIR *stream = opendir(path);
  if (!stream) {
    return fail_as(error, errno == ENOENT ? MS_FILE_NOT_FOUND : MS_IO_ERROR, "list", by_path(path));
  }
  bool ok = read_names(stream, path, names, error);
  (void)closedir(stream);
  return ok;
}

bool ms_os_absolute(const char *path, ms_buffer *out, ms_error *error) {
  char working[PATH_MAX];
  if (path[0] != '/') {
    if (!getcwd(working, sizeof working)) return fail_as(error, MS_IO_ERROR, "find", by_path(path));
    if (!ms_buffer_append(out, working, strlen(working)) || !ms_buffer_append(out, "/", 1)) {
      return ms_fail_memory(error);
    }
  }
  return ms_buffer_append(out, path, strlen(path) + 1) || ms_fail_memory(error);
}

// As much of the path as exists is resolved, and the names that follow are added to that.
bool ms_os_resolve(const char *path, ms_buffer *out, ms_error *error) {
  char start[PATH_MAX];
  char real[PATH_MAX] = "";
  size_t size = strlen(path);
  if (size >= sizeof start) return ms_os_absolute(path, out, error);
  for (memcpy(start, path, size + 1); !realpath(size ? start : ".", real); start[size] = '\0') {
    if (!size) return ms_os_absolute(path, out, error);
    while (--size && start[size - 1] != '/') continue;
  }
  bool ok = ms_buffer_append(out, real, strlen(real));
  for (const char *name = path + size; ok && *name; name += strspn(name, "/")) {
    size = strcspn(name, "/");
    if (size != 1 || *name != '.') {
      ok = (out->size == 1 || ms_buffer_append(out, "/", 1)) && ms_buffer_append(out, name, size);
    }
    name += size;
  }
  return (ok && ms_buffer_append(out, "", 1)) || ms_fail_memory(error);
}

static bool sync_descriptor(int descriptor) {
#ifdef F_FULLFSYNC // on macOS, fsync stops at the drive's cache
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  while (fsync(descriptor) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

// Some file systems cannot sync a folder, and say so with EINVAL.
static bool sync_folder_descriptor(int descriptor) {
  return sync_descriptor(descriptor) || errno == EINVAL;
}

static bool write_bytes(int descriptor, const char *bytes, size_t size) {
  while (size > 0) {
    ssize_t put = write(descriptor, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER);
    if (put < 0 && errno == EINTR) continue;
    if (put == 0) errno = ENOSPC;
    if (put <= 0) return false;
    bytes += put;
    size -= (size_t)put;
  }
  return true;
}

static bool folder_read(ms_folder *folder, const char *name, size_t max_bytes, ms_buffer *out,
                        ms_error *error) {
  ms_os_access *access = ms_os_is_subject(folder, name) ? access_of(folder) : NULL;
  return read_file(within(folder, name), max_bytes, true, access, out, error);
}

// Some file systems have no owners or modes, and only root may give a file away.
static void grant_access(int descriptor, const ms_os_access *access) {
  (void)!fchown(descriptor, access->user, access->group);
  (void)fchmod(descriptor, (mode_t)access->mode);
}

// The system's own stamps move in steps of milliseconds, and would leave quick saves in no order.
static bool stamp(int descriptor) {
  struct timespec times[2];
  if (clock_gettime(CLOCK_REALTIME, &times[0]) != 0) return true;
  times[1] = times[0];
  (void)futimens(descriptor, times);
  return true;
}

static bool folder_write(ms_folder *folder, const char *name, const char *bytes, size_t size,
                         ms_error *error) {
  location file = within(folder, name);
  const ms_os_access *access = access_of(folder);
  int descriptor =
      open_file(file, O_WRONLY | O_CREAT | O_EXCL, access->known ? access->mode : NEW_FILE);
  if (descriptor < 0) return fail_as(error, MS_IO_ERROR, "create", file);
  if (access->known) grant_access(descriptor, access);
  bool ok =
      (write_bytes(descriptor, bytes, size) && stamp(descriptor) && sync_descriptor(descriptor)) ||
      fail_as(error, MS_IO_ERROR, "write", file);
  if (close(descriptor) != 0 && ok && errno != EINTR) {
    return fail_as(error, MS_IO_ERROR, "write", file);
  }
  return ok;
}

static bool folder_remove(ms_folder *folder, const char *name, ms_error *error) {
  location file = within(folder, name);
  return unlinkat(file.folder, name, 0) == 0 || fail(error, "remove", file);
}

static bool folder_list(ms_folder *folder, ms_buffer *names, ms_error *error) {
  return ms_os_list(within(folder, "").folder_path, names, error);
}

static bool folder_sync(ms_folder *folder, ms_error *error) {
  location self = within(folder, "");
  return sync_folder_descriptor(self.folder) || fail_as(error, MS_IO_ERROR, "sync", self);
}

// Every writer holds a shared lock on the folder, which the system drops if the process dies. Our
// own exclusive locks last an instant, so a longer one is another program's, and is not waited for.
// A writer without its lock risks only that its temporary file is swept, which fails its save.
static void announce_writer(int descriptor) {
  for (int waited = 0; waited < LOCK_WAIT_MS; waited++) {
    if (flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    ms_os_sleep(1);
  }
}

static bool folder_is_alone(ms_folder *folder) {
  int descriptor = within(folder, "").folder;
  bool alone = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
  announce_writer(descriptor); // even a failed attempt gives up the shared lock
  return alone;
}

// A new folder lasts only once the folder that names it is synced.
static bool sync_parent(const char *path, ms_error *error) {
  char parent[PATH_MAX + sizeof "/.."];
  (void)snprintf(parent, sizeof parent, "%s/..", path);
  int descriptor = open_folder(parent);
  bool ok = (descriptor >= 0 && sync_folder_descriptor(descriptor)) ||
            fail_as(error, MS_IO_ERROR, "sync", by_path(parent));
  if (descriptor >= 0) (void)close(descriptor);
  return ok;
}

static bool make_folder(const char *path, ms_error *error) {
  ms_os_kind kind = MS_OS_NOTHING;
  if (!ms_os_kind_of(path, &kind, error)) return false;
  if (kind == MS_OS_DIRECTORY) return true;
  if (mkdir(path, 0777) != 0 && errno != EEXIST) {
    return fail_as(error, MS_IO_ERROR, "make the folder", by_path(path));
  }
  return sync_parent(path, error);
}

static bool make_folders(const char *path, ms_error *error) {
  char part[PATH_MAX];
  for (size_t size = 1; path[size - 1] && size < sizeof part; size++) {
    part[size - 1] = path[size - 1];
    part[size] = 0;
    if ((path[size] == '/' || path[size] == 0) && !make_folder(part, error)) return false;
  }
  return true;
}

static bool folder_rename(ms_folder *folder, const char *from, const char *to, ms_error *error);

static bool open_existing(ms_os_folder *folder, const char *path, ms_error *error) {
  int descriptor = open_folder(path);
  if (descriptor < 0) {
    return fail_as(error, errno == ENOENT ? MS_FILE_NOT_FOUND : MS_IO_ERROR, "open the folder",
                   by_path(path));
  }
  announce_writer(descriptor);
  *folder = (ms_os_folder){.folder = {.read = folder_read,
                                      .write = folder_write,
                                      .rename = folder_rename,
                                      .remove = folder_remove,
                                      .list = folder_list,
                                      .sync = folder_sync,
                                      .is_alone = folder_is_alone},
                           .path = path,
                           .handle = descriptor};
  return true;
}

// Unlike realpath, this also finds a target that does not exist yet.
static bool follow_links(location link, char target[PATH_MAX], ms_error *error) {
  char next[PATH_MAX];
  int size = snprintf(target, PATH_MAX, "%s/%s", link.folder_path, link.name);
  for (int links = 0; links <= MAX_LINKS && size < PATH_MAX; links++) {
    ssize_t got = readlink(target, next, sizeof next);
    if (got < 0) return errno == EINVAL || is_absent() || fail(error, "follow", link);
    int kept = next[0] == '/' ? 0 : (int)(strrchr(target, '/') + 1 - target);
    size = kept + snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)got, next);
  }
  errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
  return fail(error, "follow", link);
}

static bool move(ms_folder *folder, const char *from, location to) {
  return renameat(within(folder, from).folder, from, to.folder, to.name) == 0;
}

// No rename leads to another disk, so the file is first written again there.
static bool move_by_copy(ms_folder *folder, const char *from, ms_folder *other, const char *to,
                         ms_error *error) {
  ms_buffer bytes = {0};
  ms_error ignored;
  bool ok = folder_read(folder, from, SIZE_MAX, &bytes, error) &&
            folder_write(other, from, bytes.data, bytes.size, error) &&
            (move(other, from, within(other, to)) || fail(error, "replace", within(other, to)));
  ms_buffer_free(&bytes);
  (void)folder_remove(ok ? folder : other, from, &ignored);
  return ok;
}

static bool replace_target(ms_folder *folder, const char *from, location link, ms_error *error) {
  char target[PATH_MAX];
  if (!follow_links(link, target, error)) return false;
  char *slash = strrchr(target, '/');
  *slash = '\0';
  ms_os_folder other = {.path = ""};
  if (!open_existing(&other, *target ? target : "/", error)) return false;
  other.access = *access_of(folder);
  location to = within(&other.folder, slash + 1);
  bool ok = move(folder, from, to) ||
            (errno == EXDEV ? move_by_copy(folder, from, &other.folder, to.name, error)
                            : fail(error, "replace", to));
  ok = ok && folder_sync(&other.folder, error);
  ms_os_folder_close(&other);
  return ok;
}

// Leaves `status` zeroed if there is no such file.
static bool examine(location file, int flags, struct stat *status, ms_error *error) {
  *status = (struct stat){0};
  return fstatat(file.folder, file.name, status, flags) == 0 || is_absent() ||
         fail(error, "replace", file);
}

// For a file that was written before the subject's access was known.
static bool pass_access(ms_folder *folder, const char *name, const struct stat *subject,
                        ms_error *error) {
  location file = within(folder, name);
  int descriptor = open_file(file, O_RDONLY | O_NOFOLLOW, 0);
  if (descriptor < 0) return fail(error, "open", file);
  *access_of(folder) = access_in(subject);
  grant_access(descriptor, access_of(folder));
  (void)close(descriptor);
  return true;
}

static bool folder_rename(ms_folder *folder, const char *from, const char *to, ms_error *error) {
  location file = within(folder, to);
  struct stat old = {0};
  if (ms_os_is_subject(folder, to) && !examine(file, AT_SYMLINK_NOFOLLOW, &old, error))
    return false;
  bool is_link = S_ISLNK(old.st_mode);
  if (is_link && !examine(file, 0, &old, error)) return false;
  if (is_link && old.st_mode && !check_regular(&old, "replace", file, error)) return false;
  if (S_ISREG(old.st_mode) && !access_of(folder)->known &&
      !pass_access(folder, from, &old, error)) {
    return false;
  }
  if (is_link) return replace_target(folder, from, file, error);
  return move(folder, from, file) || fail(error, "replace", file);
}

bool ms_os_folder_open(ms_os_folder *folder, const char *path, ms_error *error) {
  bool ok = open_existing(folder, path, error) ||
            (error->code == MS_FILE_NOT_FOUND && make_folders(path, error) &&
             open_existing(folder, path, error));
  if (!ok) error->code = MS_IO_ERROR;
#ifdef __EMSCRIPTEN__
  if (ok) ms_web_persist(folder);
#endif
  return ok;
}

void ms_os_folder_close(ms_os_folder *folder) {
  (void)close((int)folder->handle);
}

#endif
