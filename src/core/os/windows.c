// Files and folders, as Windows has them.
#include "core/os/os.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

enum {
  MAX_TRANSFER = 1 << 24, // bytes in one call; a network drive refuses many more
  BUSY_WAIT_MS = 2000,
  SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
  PREFIX_ROOM = 8,
};

// A file, by its name within a folder or by a path of its own.
typedef struct {
  const char *folder_path;
  const char *name;
} location;

static location by_path(const char *path) {
  return (location){"", path};
}

static location within(ms_folder *folder, const char *name) {
  return (location){((ms_os_folder *)folder)->path, name};
}

// Paths

static void *allocate(size_t size) {
  void *block = malloc(size);
  if (!block) SetLastError(ERROR_NOT_ENOUGH_MEMORY);
  return block;
}

// The heap may change the last error even when it succeeds.
static void release(void *block) {
  DWORD reason = GetLastError();
  free(block);
  SetLastError(reason);
}

static wchar_t *widen(location file) {
  size_t size = strlen(file.folder_path) + strlen(file.name) + sizeof "/";
  char *joined = allocate(size);
  wchar_t *wide = joined ? allocate(size * sizeof *wide) : NULL;
  if (wide) {
    const char *end = file.folder_path + strlen(file.folder_path);
    bool separate = *file.folder_path && !strchr("/\\", end[-1]);
    (void)snprintf(joined, size, "%s%s%s", file.folder_path, separate ? "/" : "", file.name);
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, joined, -1, wide, (int)size)) {
      release(wide);
      wide = NULL;
    }
  }
  release(joined);
  return wide;
}

// The absolute path, with backslashes and no "." or "..". It starts PREFIX_ROOM into the block.
static wchar_t *full_path(location file) {
  wchar_t *given = widen(file);
  DWORD size = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
  wchar_t *block = size ? allocate((PREFIX_ROOM + size) * sizeof *block) : NULL;
  DWORD length = block ? GetFullPathNameW(given, size, block + PREFIX_ROOM, NULL) : 0;
  release(given);
  if (length > 0 && length < size) return block;
  if (length > 0) SetLastError(ERROR_BAD_PATHNAME); // another thread changed the working folder
  release(block);
  return NULL;
}

// The path as the wide calls take it, after the prefix that lifts their limit of 260 characters.
// Gives NULL and a last error, or memory to release.
static wchar_t *system_path(location file) {
  wchar_t *path = full_path(file);
  if (!path) return NULL;
  const wchar_t *rest = path + PREFIX_ROOM;
  const wchar_t *prefix = L"\\\\?\\";
  if (wcsncmp(rest, prefix, 4) == 0 || wcsncmp(rest, L"\\\\.\\", 4) == 0) {
    prefix = L"";
  } else if (wcsncmp(rest, L"\\\\", 2) == 0) {
    prefix = L"\\\\?\\UNC";
    rest++;
  }
  wmemcpy(path, prefix, wcslen(prefix));
  wmemmove(path + wcslen(prefix), rest, wcslen(rest) + 1);
  return path;
}

// Appends the terminator too.
static bool append_utf8(ms_buffer *out, const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
  if (size <= 0 || !ms_buffer_reserve(out, (size_t)size)) return false;
  (void)WideCharToMultiByte(CP_UTF8, 0, text, -1, out->data + out->size, size, NULL, NULL);
  out->size += (size_t)size;
  return true;
}

// Errors

static bool fail_because(ms_error *error, ms_code code, const char *verb, location file,
                         const char *reason) {
  return ms_fail_file(error, code, verb, file.folder_path, file.name, reason);
}

static bool fail_as(ms_error *error, ms_code code, const char *verb, location file) {
  DWORD number = GetLastError();
  if (number == ERROR_NOT_ENOUGH_MEMORY) return ms_fail_memory(error);
  if (number == ERROR_NO_UNICODE_TRANSLATION) {
    return fail_because(error, code, verb, file, "the path is not UTF-8");
  }
  wchar_t words[128];
  DWORD flags =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  DWORD length = FormatMessageW(flags, NULL, number, 0, words, ARRAYSIZE(words), NULL);
  while (length > 0 && wcschr(L" .", words[length - 1])) length--;
  char reason[3 * ARRAYSIZE(words) + sizeof " (error 4294967295)"];
  int size = WideCharToMultiByte(CP_UTF8, 0, words, (int)length, reason, sizeof reason, NULL, NULL);
  (void)snprintf(reason + size, sizeof reason - (size_t)size, " (error %lu)", number);
  return fail_because(error, code, verb, file, reason + (size == 0));
}

static bool is_absent(void) {
  return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

static bool fail(ms_error *error, const char *verb, location file) {
  return fail_as(error, is_absent() ? MS_FILE_NOT_FOUND : MS_IO_ERROR, verb, file);
}

// Virus scanners, indexers and cloud drives open each new file for a moment, and meanwhile nobody
// can replace it. Call this after a failure; `since` starts as 0.
static bool should_retry(ULONGLONG *since) {
  DWORD reason = GetLastError();
  if (reason != ERROR_ACCESS_DENIED && reason != ERROR_SHARING_VIOLATION &&
      reason != ERROR_LOCK_VIOLATION) {
    return false;
  }
  if (!*since) *since = GetTickCount64();
  if (GetTickCount64() - *since >= BUSY_WAIT_MS) return false;
  Sleep(1);
  return true;
}

// Reading

static void close_file(HANDLE handle) {
  DWORD reason = GetLastError();
  (void)CloseHandle(handle);
  SetLastError(reason);
}

// Opens a folder too, and keeps nobody else from using what it opens.
static HANDLE open_path(const wchar_t *path, DWORD access, DWORD disposition) {
  if (!path) return INVALID_HANDLE_VALUE;
  ULONGLONG since = 0;
  for (;;) {
    HANDLE handle =
        CreateFileW(path, access, SHARE_ALL, NULL, disposition, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    bool is_final = handle != INVALID_HANDLE_VALUE || disposition != OPEN_EXISTING;
    if (is_final || !should_retry(&since)) return handle;
  }
}

static HANDLE open_file(location file, DWORD access, DWORD disposition) {
  wchar_t *path = system_path(file);
  HANDLE handle = open_path(path, access, disposition);
  release(path);
  return handle;
}

static bool has_attribute(const wchar_t *path, DWORD attribute) {
  DWORD attributes = GetFileAttributesW(path);
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute);
}

bool ms_os_kind_of(const char *path, ms_os_kind *kind, ms_error *error) {
  *kind = MS_OS_NOTHING;
  if (!*path) return true;
  wchar_t *wide = system_path(by_path(path));
  DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
  release(wide);
  if (attributes == INVALID_FILE_ATTRIBUTES) {
    return is_absent() || fail(error, "examine", by_path(path));
  }
  *kind = attributes & FILE_ATTRIBUTE_DIRECTORY ? MS_OS_DIRECTORY : MS_OS_FILE;
  return true;
}

bool ms_os_facts_of(const char *path, ms_os_facts *facts, ms_error *error) {
  const double ticks_per_second = 1e7;
  const double seconds_to_1970 = 11644473600.0; // from 1601
  WIN32_FILE_ATTRIBUTE_DATA found;
  wchar_t *wide = system_path(by_path(path));
  bool ok = wide && GetFileAttributesExW(wide, GetFileExInfoStandard, &found);
  release(wide);
  if (!ok) return fail(error, "examine", by_path(path));
  FILETIME time = found.ftLastWriteTime;
  uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
  facts->size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow;
  facts->time = (double)ticks / ticks_per_second - seconds_to_1970;
  return true;
}

static DWORD next_transfer(size_t left) {
  return left < MAX_TRANSFER ? (DWORD)left : MAX_TRANSFER;
}

static bool read_bytes(HANDLE handle, location file, size_t size, ms_buffer *out, ms_error *error) {
  if (size == SIZE_MAX || !ms_buffer_reserve(out, size + 1)) return ms_fail_memory(error);
  ULONGLONG since = 0;
  while (out->size < size) {
    DWORD got = 0;
    if (ReadFile(handle, out->data + out->size, next_transfer(size - out->size), &got, NULL)) {
      if (got == 0) break;
      out->size += got;
    } else if (!should_retry(&since)) {
      return fail(error, "read", file);
    }
  }
  out->data[out->size] = 0;
  return true;
}

static bool measure(HANDLE handle, location file, uint64_t *size, ms_error *error) {
  BY_HANDLE_FILE_INFORMATION about;
  if (GetFileType(handle) != FILE_TYPE_DISK) {
    return fail_because(error, MS_IO_ERROR, "read", file, "it is not a regular file");
  }
  if (!GetFileInformationByHandle(handle, &about)) return fail(error, "read", file);
  *size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow;
  return !(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) ||
         fail_because(error, MS_IO_ERROR, "read", file, "it is a folder");
}

static bool read_file(location file, size_t most, bool whole, ms_buffer *out, ms_error *error) {
  HANDLE handle = open_file(file, GENERIC_READ, OPEN_EXISTING);
  if (handle == INVALID_HANDLE_VALUE) return fail(error, "read", file);
  uint64_t size = 0;
  bool ok = measure(handle, file, &size, error);
  if (ok && whole && size > most) {
    ok = fail_because(error, MS_LIMIT_EXCEEDED, "read", file, "it is larger than limits.bytes");
  }
  ok = ok && read_bytes(handle, file, size < most ? (size_t)size : most, out, error);
  close_file(handle);
  return ok;
}

bool ms_os_read(const char *path, size_t max_bytes, ms_buffer *out, ms_error *error) {
  return read_file(by_path(path), max_bytes, true, out, error);
}

bool ms_os_read_start(const char *path, size_t count, ms_buffer *out, ms_error *error) {
  return read_file(by_path(path), count, false, out, error);
}

static bool read_names(HANDLE search, WIN32_FIND_DATAW *entry, const char *path, ms_buffer *names,
                       ms_error *error) {
  do {
    if (wcscmp(entry->cFileName, L".") == 0 || wcscmp(entry->cFileName, L"..") == 0) continue;
    if (!append_utf8(names, entry->cFileName)) return ms_fail_memory(error);
  } while (FindNextFileW(search, entry));
  return GetLastError() == ERROR_NO_MORE_FILES || fail(error, "list", by_path(path));
}

bool ms_os_list(const char *path, ms_buffer *names, ms_error *error) {
  ms_os_kind kind = MS_OS_NOTHING;
  if (!ms_os_kind_of(path, &kind, error)) return false;
  if (kind != MS_OS_DIRECTORY) {
    return fail_because(error, kind == MS_OS_FILE ? MS_IO_ERROR : MS_FILE_NOT_FOUND, "list",
                        by_path(path), "there is no such folder");
  }
  WIN32_FIND_DATAW entry;
  wchar_t *pattern = system_path((location){path, "*"});
  HANDLE search = pattern ? FindFirstFileW(pattern, &entry) : INVALID_HANDLE_VALUE;
  release(pattern);
  if (search == INVALID_HANDLE_VALUE) { // the root of an empty drive has not even "."
    return GetLastError() == ERROR_FILE_NOT_FOUND || fail(error, "list", by_path(path));
  }
  bool ok = read_names(search, &entry, path, names, error);
  (void)FindClose(search);
  return ok;
}

// The path is resolved as a file's folder, since Windows treats the last name of a path otherwise:
// "C:" alone is that drive's working folder, and a final space is dropped.
bool ms_os_absolute(const char *path, ms_buffer *out, ms_error *error) {
  wchar_t *block = full_path((location){path, "*"});
  if (!block) return fail_as(error, MS_IO_ERROR, "find", by_path(path));
  wchar_t *separator = wcsrchr(block + PREFIX_ROOM, L'\\');
  separator[separator[-1] == L':'] = L'\0';
  bool ok = append_utf8(out, block + PREFIX_ROOM) || ms_fail_memory(error);
  release(block);
  return ok;
}

// Writing

static bool folder_read(ms_folder *folder, const char *name, size_t max_bytes, ms_buffer *out,
                        ms_error *error) {
  (void)ms_os_is_subject(folder, name);
  return read_file(within(folder, name), max_bytes, true, out, error);
}

// Closes the file.
static bool write_and_flush(HANDLE handle, const char *bytes, size_t size) {
  bool ok = true;
  for (DWORD put = 0; ok && size > 0; bytes += put, size -= put) {
    ok = WriteFile(handle, bytes, next_transfer(size), &put, NULL);
  }
  ok = ok && FlushFileBuffers(handle);
  close_file(handle);
  return ok;
}

static bool folder_write(ms_folder *folder, const char *name, const char *bytes, size_t size,
                         ms_error *error) {
  location file = within(folder, name);
  HANDLE handle = open_file(file, GENERIC_WRITE, CREATE_NEW);
  if (handle == INVALID_HANDLE_VALUE) return fail_as(error, MS_IO_ERROR, "create", file);
  return write_and_flush(handle, bytes, size) || fail_as(error, MS_IO_ERROR, "write", file);
}

// It is on the disk when this returns, so the folder needs no sync.
static bool move(const wchar_t *from, const wchar_t *to) {
  ULONGLONG since = 0;
  while (!MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
    if (!should_retry(&since)) return false;
  }
  return true;
}

static bool remove_path(const wchar_t *path) {
  ULONGLONG since = 0;
  while (!DeleteFileW(path)) {
    if (!should_retry(&since)) return false;
  }
  return true;
}

// The path of what a link leads to, with room for `extra` more characters.
static wchar_t *target_of(const wchar_t *link, size_t extra) {
  HANDLE handle = open_path(link, 0, OPEN_EXISTING);
  if (handle == INVALID_HANDLE_VALUE) return NULL;
  DWORD size = GetFinalPathNameByHandleW(handle, NULL, 0, 0) + 1;
  wchar_t *target = size > 1 ? allocate((size + extra) * sizeof *target) : NULL;
  DWORD length = target ? GetFinalPathNameByHandleW(handle, target, size, 0) : 0;
  close_file(handle);
  if (length > 0 && length < size) return target;
  release(target);
  return NULL;
}

// Both ways give a path with the prefix for long ones, which is taken off a drive's.
bool ms_os_resolve(const char *path, ms_buffer *out, ms_error *error) {
  wchar_t *given = system_path(by_path(path));
  if (!given) return fail_as(error, MS_IO_ERROR, "find", by_path(path));
  wchar_t *last = given + wcslen(given) - 1;
  if (*last == L'\\' && last[-1] != L':') *last = L'\0';
  wchar_t *target = target_of(given, 0);
  const wchar_t *found = target ? target : given;
  bool has_drive = wcslen(found) > 5 && found[5] == L':';
  bool ok = append_utf8(out, has_drive ? found + 4 : found) || ms_fail_memory(error);
  release(target);
  release(given);
  return ok;
}

// The target may be on another disk, so the file first goes beside it, by a flushed copy if need
// be.
static bool replace_target(const wchar_t *from, const wchar_t *link) {
  const wchar_t *name = wcsrchr(from, L'\\');
  wchar_t *target = target_of(link, 0);
  wchar_t *beside = target ? target_of(link, wcslen(name)) : NULL;
  bool ok = beside != NULL;
  if (ok) {
    wmemcpy(wcsrchr(beside, L'\\'), name, wcslen(name) + 1);
    ok = move(from, target) ||
         (GetLastError() == ERROR_NOT_SAME_DEVICE &&
          MoveFileExW(from, beside, MOVEFILE_COPY_ALLOWED | MOVEFILE_WRITE_THROUGH) &&
          move(beside, target));
    DWORD reason = GetLastError();
    if (!ok) (void)DeleteFileW(beside);
    SetLastError(reason);
  }
  release(beside);
  release(target);
  return ok;
}

static bool folder_rename(ms_folder *folder, const char *from, const char *to, ms_error *error) {
  wchar_t *source = system_path(within(folder, from));
  wchar_t *destination = source ? system_path(within(folder, to)) : NULL;
  bool is_link = destination && ms_os_is_subject(folder, to) &&
                 has_attribute(destination, FILE_ATTRIBUTE_REPARSE_POINT);
  bool ok = destination && (is_link ? replace_target : move)(source, destination);
  release(destination);
  release(source);
  return ok || fail(error, "replace", within(folder, to));
}

static bool folder_remove(ms_folder *folder, const char *name, ms_error *error) {
  wchar_t *path = system_path(within(folder, name));
  bool ok = path && remove_path(path);
  release(path);
  return ok || fail(error, "remove", within(folder, name));
}

static bool folder_list(ms_folder *folder, ms_buffer *names, ms_error *error) {
  return ms_os_list(within(folder, "").folder_path, names, error);
}

// Every writer holds an event that is named after the folder's identity on its disk. The event
// exists only while some living process holds it, and nobody ever waits for it. Returns whether
// this writer made it.
static bool announce_writer(ms_os_folder *folder) {
  BY_HANDLE_FILE_INFORMATION about;
  HANDLE opened = open_file(within(&folder->folder, ""), 0, OPEN_EXISTING);
  if (opened == INVALID_HANDLE_VALUE) return false;
  bool known = GetFileInformationByHandle(opened, &about);
  close_file(opened);
  if (!known) return false;
  wchar_t name[64];
  (void)swprintf(name, ARRAYSIZE(name), L"Global\\moonstow-%lx-%lx-%lx", about.dwVolumeSerialNumber,
                 about.nFileIndexHigh, about.nFileIndexLow);
  folder->handle = (intptr_t)CreateEventW(NULL, FALSE, FALSE, name);
  return folder->handle && GetLastError() != ERROR_ALREADY_EXISTS;
}

static bool folder_is_alone(ms_folder *folder) {
  ms_os_folder_close((ms_os_folder *)folder);
  return announce_writer((ms_os_folder *)folder);
}

static bool make_folder(const wchar_t *path) {
  return CreateDirectoryW(path, NULL) ||
         (GetLastError() == ERROR_ALREADY_EXISTS && has_attribute(path, FILE_ATTRIBUTE_DIRECTORY));
}

// Only the last result counts, since the first parts of a path, such as a server, are no folders.
static bool make_folders(const char *folder_path) {
  wchar_t *path = system_path((location){folder_path, ""});
  bool ok = path && has_attribute(path, FILE_ATTRIBUTE_DIRECTORY);
  for (wchar_t *at = ok ? NULL : path; at && (at = wcschr(at, L'\\')) != NULL; *at++ = L'\\') {
    *at = L'\0';
    ok = make_folder(path);
  }
  release(path);
  return ok;
}

bool ms_os_folder_open(ms_os_folder *folder, const char *path, ms_error *error) {
  if (!make_folders(path)) return fail_as(error, MS_IO_ERROR, "make the folder", by_path(path));
  *folder = (ms_os_folder){.folder = {.read = folder_read,
                                      .write = folder_write,
                                      .rename = folder_rename,
                                      .remove = folder_remove,
                                      .list = folder_list,
                                      .is_alone = folder_is_alone},
                           .path = path};
  (void)announce_writer(folder);
  return true;
}

void ms_os_folder_close(ms_os_folder *folder) {
  if (folder->handle) close_file((HANDLE)folder->handle);
  folder->handle = 0;
}

#endif
