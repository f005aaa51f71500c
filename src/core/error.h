// How the core reports a failure: a code, a message and a position.
#ifndef MS_ERROR_H
#define MS_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define MS_FORMAT gnu_printf // there, `printf` means Microsoft's, which has no %zu
#else
#define MS_FORMAT printf
#endif

#if defined(__GNUC__)
#define MS_PRINTF(format_at, first_at) __attribute__((format(MS_FORMAT, format_at, first_at)))
#define MS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define MS_PRINTF(format_at, first_at)
#define MS_UNLIKELY(condition) (condition)
#endif

typedef enum {
  MS_OK,
  MS_INVALID_ARGUMENT,
  MS_SERIALIZATION_FAILED,
  MS_TYPE_UNAVAILABLE,
  MS_FIELD_MAP_FAILED,
  MS_PARSE_ERROR,
  MS_LIMIT_EXCEEDED,
  MS_FILE_NOT_FOUND,
  MS_IO_ERROR,
  MS_CORRUPT,
  MS_DECRYPT_FAILED,
  MS_VERSION_TOO_NEW,
  MS_RESOURCE_UNAVAILABLE,
} ms_code;

#define MS_DEFAULT_MAX_BYTES ((size_t)512 << 20)
#define MS_DEFAULT_MAX_DEPTH 1000
#define MS_DEFAULT_MAX_PIXELS ((size_t)8192 * 8192)

enum { MS_MESSAGE_SIZE = 512 };

typedef struct {
  ms_code code;
  size_t offset; // into the input, where that has a meaning
  char message[MS_MESSAGE_SIZE];
} ms_error;

// The name that Lua sees in `details.code`.
const char *ms_code_name(ms_code code);

// These fill `error` and return false, so that a caller can `return ms_fail(...)`.
bool ms_fail(ms_error *error, ms_code code, size_t offset, const char *format, ...) MS_PRINTF(4, 5);
// Either of `folder` and `name` may be empty.
bool ms_fail_file(ms_error *error, ms_code code, const char *verb, const char *folder,
                  const char *name, const char *reason);
bool ms_fail_memory(ms_error *error);

// Whether that filled it, as against a limit of the caller's.
bool ms_is_lack_of_memory(const ms_error *error);

#endif
