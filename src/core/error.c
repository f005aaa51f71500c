#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NO_MEMORY "not enough memory"

const char *ms_code_name(ms_code code) {
  static const char *const names[] = {
      [MS_OK] = "Ok",
      [MS_INVALID_ARGUMENT] = "InvalidArgument",
      [MS_SERIALIZATION_FAILED] = "SerializationFailed",
      [MS_TYPE_UNAVAILABLE] = "TypeUnavailable",
      [MS_FIELD_MAP_FAILED] = "FieldMapFailed",
      [MS_PARSE_ERROR] = "ParseError",
      [MS_LIMIT_EXCEEDED] = "LimitExceeded",
      [MS_FILE_NOT_FOUND] = "FileNotFound",
      [MS_IO_ERROR] = "IoError",
      [MS_CORRUPT] = "Corrupt",
      [MS_DECRYPT_FAILED] = "DecryptFailed",
      [MS_VERSION_TOO_NEW] = "VersionTooNew",
      [MS_RESOURCE_UNAVAILABLE] = "ResourceUnavailable",
  };
  return names[code];
}

bool ms_fail(ms_error *error, ms_code code, size_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  error->code = code;
  error->offset = offset;
  return false;
}

bool ms_fail_file(ms_error *error, ms_code code, const char *verb, const char *folder,
                  const char *name, const char *reason) {
  return ms_fail(error, code, 0, "cannot %s %.200s%s%.220s: %s", verb, folder,
                 *folder && *name ? "/" : "", name, reason);
}

bool ms_fail_memory(ms_error *error) {
  return ms_fail(error, MS_LIMIT_EXCEEDED, 0, NO_MEMORY);
}

bool ms_is_lack_of_memory(const ms_error *error) {
  return error->code == MS_LIMIT_EXCEEDED && strcmp(error->message, NO_MEMORY) == 0;
}
