#include "core/checksum.h"

#include <libdeflate.h>

#include "core/scan.h"

enum { BATCH_SIZE = 8192 };

ms_span ms_take_run(ms_span *rest) {
  const char *start = rest->at;
  const char *end = start + rest->size;
  const char *at = start;
  while (at < end && !ms_is_space(*at)) {
    const char *next = *at == '"' ? ms_skip_string(at + 1, end) : at + 1;
    at = next ? next : end;
  }
  const char *next = at;
  while (next < end && ms_is_space(*next)) next = ms_skip_blanks(next + 1, end);
  bool cuts_a_token = at > start && next < end && ms_is_bare(at[-1]) && ms_is_bare(*next);
  *rest = ms_span_between(next, end);
  return ms_span_between(start, cuts_a_token ? next : at);
}

bool ms_squeeze(ms_buffer *out, ms_span json) {
  while (json.size > 0) {
    ms_span run = ms_take_run(&json);
    if (!ms_buffer_append(out, run.at, run.size)) return false;
  }
  return true;
}

static uint32_t add_compact(uint32_t checksum, ms_span text) {
  return libdeflate_crc32(checksum, text.at, text.size);
}

// Runs are short, and the CRC is fast only over many bytes at once.
static uint32_t add_spaced(uint32_t checksum, ms_span text) {
  char batch[BATCH_SIZE] = {0};
  size_t size = 0;
  while (text.size > 0) {
    ms_span run = ms_take_run(&text);
    if (run.size > sizeof batch - size) {
      checksum = add_compact(add_compact(checksum, (ms_span){batch, size}), run);
      size = 0;
    } else {
      memcpy(batch + size, run.at, run.size);
      size += run.size;
    }
  }
  return add_compact(checksum, (ms_span){batch, size});
}

uint32_t ms_checksum_compact(ms_span json, ms_span hole) {
  uint32_t checksum = add_compact(0, ms_span_between(json.at, hole.at));
  return add_compact(checksum, ms_span_between(hole.at + hole.size, json.at + json.size));
}

// The hole's quotes are added apart, so that neither half starts or ends inside a string.
uint32_t ms_checksum_spaced(ms_span json, ms_span hole) {
  uint32_t checksum = add_spaced(0, ms_span_between(json.at, hole.at - 1));
  checksum = add_compact(checksum, (ms_span){"\"\"", 2});
  return add_spaced(checksum, ms_span_between(hole.at + hole.size + 1, json.at + json.size));
}

void ms_checksum_format(char *out, uint32_t checksum) {
  memcpy(out, MS_CHECKSUM_PREFIX, sizeof MS_CHECKSUM_PREFIX);
  for (int i = 1; i <= 8; i++, checksum >>= 4) {
    out[MS_CHECKSUM_SIZE - i] = "0123456789abcdef"[checksum & 15];
  }
}
