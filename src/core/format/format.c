// The text as a whole: its root, its deep tables, its ids and its limits.
#include "core/format/format.h"

#ifdef __GLIBC__
#include <stdatomic.h>
#endif

#include "core/format/loops.h"
#include "core/format/nodes.h"
#include "core/format/rows.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/stable_ids.h"

static void print_put_off(ms_formatter *f) {
  ms_print_literal(&f->printer, "\"$deep\":");
  ms_open_bracket(&f->printer, '[');
  while (f->put_off.size) {
    f->put_off.size -= sizeof(ms_put_off);
    f->formatting->stop.chunk = f->printer.out.size;
    ms_open_put_off(f, MS_ARRAY(ms_put_off, f->put_off)[MS_COUNT(ms_put_off, f->put_off)]);
    ms_run_frames(f);
  }
  ms_close_bracket(&f->printer, ']');
  f->formatting->stop.chunk = 0;
}

static void check_promises(ms_formatter *f) {
  for (uint32_t i = 1; i <= MS_COUNT(ms_share, f->sharing.shares); i++) {
    if (ms_share_at(&f->sharing, i)->progress != MS_PROMISED) continue;
    f->printer.out.size = ms_share_at(&f->sharing, i)->start;
    ms_stop(&f->printer, MS_SERIALIZATION_FAILED,
            "this refers to an object that is in no scene and nowhere else in the save");
  }
}

// Markers add levels that are not counted, and a low limit must hold for them too.
static void check_nesting(ms_formatter *f) {
  ms_printer *printer = &f->printer;
  ms_json_tape tape = {0};
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = f->formatting->max_depth};
  *ms_room(printer, 1) = '\0';
  bool valid =
      ms_json_parse(&tape, printer->out.data, printer->out.size, 0, &options, printer->error);
  ms_json_tape_free(&tape);
  if (!valid) longjmp(printer->failed, 1);
}

static void stabilize_ids(ms_printer *printer) {
  ms_buffer counted = printer->out;
  printer->out = (ms_buffer){0};
  bool ok = ms_stabilize_ids(&printer->out, ms_span_of(&counted), printer->error);
  ms_buffer_free(&counted);
  if (ok) return;
  printer->out.size = 0;
  ms_stop_for_memory(printer);
}

static void finish(ms_formatter *f) {
  ms_printer *printer = &f->printer;
  if (f->formatting->pretty && !printer->json && f->sharing.ids) stabilize_ids(printer);
  bool fits = printer->out.size <= printer->max_bytes;
  if (fits && f->formatting->pretty) {
    ms_buffer compact = printer->out;
    printer->out = (ms_buffer){0};
    fits = ms_json_indent(&printer->out, compact.data, compact.size, printer->max_bytes);
    ms_buffer_free(&compact);
  }
  if (fits) return;
  printer->out.size = 0;
  ms_stop_for_size(printer);
}

// A generous guess saves copying the text as it grows, and what is not touched costs nothing. glibc
// also keeps twice the largest block that it has seen, up to this size, so later saves find their
// pages mapped. A second such block would only take up half of that.
static size_t room_for_text(const ms_snapshot *snapshot) {
  const size_t largest_kept = (size_t)31 << 20;
  size_t size = snapshot->cells.size + snapshot->nodes.size;
  if (size < largest_kept / 8) return 8 * size;
#ifdef __GLIBC__
  static atomic_flag has_been_seen = ATOMIC_FLAG_INIT;
  if (size < largest_kept / 2 && !atomic_flag_test_and_set(&has_been_seen)) return largest_kept;
#endif
  return 2 * size;
}

// Once the text has outgrown its snapshot, finds out whether it could end within the limit.
static void foresee_size(ms_printer *printer) {
  enum { USUAL_RATIO = 8, SMALL_TEXT = 1 << 18 };
  ms_formatter *f = (ms_formatter *)printer; // whose first member it is
  if (printer->out.size < SMALL_TEXT || printer->out.size / USUAL_RATIO < f->snapshot->cells.size)
    return;
  printer->foresee = NULL;
  if (ms_least_text_size(&f->growth, printer, f->snapshot) <= printer->max_bytes) return;
  printer->out.size = 0;
  ms_stop_for_size(printer);
}

MS_OUT_OF_LINE void print_all(ms_formatter *f) {
  ms_printer *printer = &f->printer;
  size_t size = MS_COUNT(ms_shape, f->snapshot->shapes) * sizeof(uint32_t);
  if (size) memset(ms_add(printer, &f->keys.first_keys, size), 0, size);
  size = room_for_text(f->snapshot);
  (void)ms_buffer_reserve(&printer->out, size < printer->max_bytes ? size : printer->max_bytes);
  ms_print_root(f);
  bool deep = f->put_off.size > 0;
  bool is_wrapped = deep || f->names.names.size;
  printer->nesting += is_wrapped;
  if (deep) print_put_off(f);
  if (f->names.names.size) ms_print_names(&f->names, printer);
  if (is_wrapped) ms_close_bracket(printer, '}');
  printer->out.size--;
  if (f->formatting->passes_unconverted) return;
  if (!printer->json) check_promises(f);
  if (deep) ms_check_needs(&f->sharing, printer);
  ms_span opening = {"{\"$root\":", is_wrapped ? strlen("{\"$root\":") : 0};
  if (!printer->json && (is_wrapped || f->sharing.splices.size))
    ms_splice_ids(&f->sharing, printer, opening);
  if (f->formatting->max_depth < MS_MAX_FILE_NESTING) check_nesting(f);
  finish(f);
}

// On its own, since the locals of a function that calls setjmp are unreliable after the jump.
MS_OUT_OF_LINE bool try_to_print(ms_formatter *f) {
  if (setjmp(f->printer.failed)) return false;
  print_all(f);
  return true;
}

bool ms_format(ms_formatting *formatting, const ms_snapshot *snapshot, ms_error *error) {
  ms_frame frames[8];
  ms_member members[32];
  uint32_t first_keys[16];
  ms_shape_key shape_keys[32];
  char spellings[384];
  ms_formatter f = {
      .printer = {.out = formatting->text,
                  .max_bytes = formatting->max_bytes,
                  .number = 1,
                  .json = snapshot->json,
                  .error = error,
                  .foresee = formatting->passes_unconverted ? NULL : foresee_size},
      .snapshot = snapshot,
      .cells = MS_ARRAY(uint8_t, snapshot->cells),
      .formatting = formatting,
      .keys = {.orders_objects = !formatting->passes_unconverted,
               .members = MS_BUFFER_IN(members),
               .first_keys = MS_BUFFER_IN(first_keys),
               .shape_keys = MS_BUFFER_IN(shape_keys),
               .spellings = MS_BUFFER_IN(spellings)},
      .frames = MS_BUFFER_IN(frames),
  };
  bool ok = try_to_print(&f);
  formatting->text = f.printer.out;
  formatting->number = f.printer.number;
  formatting->signs = f.printer.signs;
  if (!ok && !formatting->met_error) {
    size_t offset = error->offset < f.printer.out.size ? error->offset : f.printer.out.size;
    formatting->stop.offset = offset;
    if (formatting->stop.chunk > offset) formatting->stop.chunk = 0;
  }
  ms_keys_free(&f.keys);
  ms_sharing_free(&f.sharing);
  ms_names_free(&f.names);
  if (f.growth.sizes.data) ms_growth_free(&f.growth);
  ms_buffer_free(&f.frames);
  ms_buffer_free(&f.put_off);
  ms_buffer_free(&f.scenes);
  return ok;
}

void ms_formatting_free(ms_formatting *formatting) {
  ms_buffer_free(&formatting->text);
  ms_buffer_free(&formatting->passed);
}
