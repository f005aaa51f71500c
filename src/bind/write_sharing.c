// Shared tables, loops and deep graphs.
//
// The writer makes one pass, so it learns that a table is shared only after writing it. It notes
// where each table starts, and in the end splices an `$id` into those that were met again.
#include <stdlib.h>

#include "bind/writer.h"
#include "core/number.h"

enum {
  FLATTEN_AT = MSL_MAX_FILE_NESTING - 10, // leaves room for markers and value types
  MAX_UNHASHED = 16,
  FIRST_BUCKETS = 256,
};

typedef enum { PROMISED, FLATTENED, WRITTEN } progress;

typedef struct {
  const char *address;
  const msl_plan *plan;
  uint32_t start, end; // of its text; for a promise, where the first reference is
  uint32_t id;         // 0 unless it is shared
  uint32_t level, parent;
  uint8_t progress;
  bool tagged, bare;
} sighting;

typedef struct {
  msl_form form;
  msl_descent descent;
  uint32_t sighting;
  uint32_t anchor;
  msl_mode mode;
} flattened;

// Sightings are counted from 1, so that 0 is none.
static sighting *sighting_at(const msl_sharing *sharing, uint32_t number) {
  return MSL_ARRAY(sighting, sharing->sightings) + number - 1;
}

static uint32_t *bucket_for(const msl_sharing *sharing, const char *address) {
  size_t mask = sharing->bucket_count - 1;
  size_t at = (size_t)(((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15U) >> 32) & mask;
  while (sharing->buckets[at] && sighting_at(sharing, sharing->buckets[at])->address != address) {
    at = (at + 1) & mask;
  }
  return &sharing->buckets[at];
}

static void index_sightings(msl_writer *writer, uint32_t count) {
  msl_sharing *sharing = &writer->sharing;
  if ((size_t)count * 2 >= sharing->bucket_count) {
    size_t bucket_count = sharing->bucket_count ? sharing->bucket_count * 4 : FIRST_BUCKETS;
    while ((size_t)count * 2 >= bucket_count) bucket_count *= 2;
    free(sharing->buckets);
    sharing->buckets = calloc(bucket_count, sizeof *sharing->buckets);
    sharing->bucket_count = sharing->buckets ? bucket_count : 0;
    sharing->indexed = 0;
    if (!sharing->buckets) msl_raise_memory(&writer->job);
  }
  for (uint32_t i = sharing->indexed + 1; i <= count; i++) {
    *bucket_for(sharing, sighting_at(sharing, i)->address) = i;
  }
  sharing->indexed = count;
}

static bool may_have_met(msl_writer *writer, const char *address) {
  bool known = false;
  if (!ms_address_set_add(&writer->sharing.met, address, &known)) msl_raise_memory(&writer->job);
  return known;
}

// The number of an address's sighting among the first `count`, or 0.
static uint32_t find_sighting(msl_writer *writer, const char *address, uint32_t count) {
  msl_sharing *sharing = &writer->sharing;
  if (count < MAX_UNHASHED) {
    while (count && sighting_at(sharing, count)->address != address) count--;
    return count;
  }
  for (uint32_t i = 1; count == MAX_UNHASHED && i <= count; i++) {
    may_have_met(writer, sighting_at(sharing, i)->address);
  }
  if (!may_have_met(writer, address)) return 0;
  index_sightings(writer, count);
  return *bucket_for(sharing, address);
}

// The number of an object's sighting. One met for the first time is PROMISED.
static inline uint32_t sight(msl_writer *writer, int index, bool sliced) {
  msl_sharing *sharing = &writer->sharing;
  // An object stored as its base is not the object stored whole.
  const char *address = (const char *)lua_topointer(writer->job.L, index) + sliced;
  uint32_t count = (uint32_t)MSL_COUNT(sighting, sharing->sightings);
  uint32_t number = find_sighting(writer, address, count);
  if (number) return number;
  // Were it collected, another table could take its address. The root is on the stack.
  if (writer->out.size > 0) msl_anchor(&writer->job, index);
  sighting *added = msl_append(&writer->job, &sharing->sightings, sizeof *added);
  *added = (sighting){.address = address, .start = (uint32_t)writer->out.size};
  return count + 1;
}

// A snapshot names live values by id, and the session keeps them for the reader.
static uint32_t pin(msl_writer *writer, int index) {
  lua_State *L = writer->job.L;
  lua_getfield(L, MSL_SESSION, "pins");
  lua_pushvalue(L, index);
  msl_rawseti(L, -2, ++writer->sharing.ids);
  lua_pop(L, 1);
  return writer->sharing.ids;
}

void msl_write_handle(msl_writer *writer, int index) {
  msl_put_literal(writer, "{\"$live\":");
  msl_write_integer(writer, pin(writer, index));
  msl_put_char(writer, '}');
}

static void write_ref(msl_writer *writer, uint32_t number) {
  sighting *seen = sighting_at(&writer->sharing, number);
  if (!seen->id) seen->id = ++writer->sharing.ids;
  msl_put_literal(writer, "{\"$ref\":");
  msl_write_integer(writer, seen->id);
  msl_put_char(writer, '}');
}

void msl_write_promise(msl_writer *writer, int index) {
  write_ref(writer, sight(writer, index, false));
}

static void check_loop(msl_writer *writer, uint32_t number) {
  const sighting *seen = sighting_at(&writer->sharing, number);
  bool above = seen->progress == WRITTEN && seen->level <= writer->descent.level &&
               MSL_ARRAY(uint32_t, writer->sharing.trail)[seen->level - 1] == number;
  if (!above || writer->snapshot) return;
  if (seen->level <= writer->descent.acyclic &&
      !(seen->plan && seen->plan->form == MSL_PLAN_SCENE)) {
    msl_refuse(writer, MS_SERIALIZATION_FAILED,
               "this closes a loop, which its policy allows only between scene objects");
  }
  const msl_plan *plan = seen->plan;
  if (plan && plan->form == MSL_PLAN_FUNCTIONS && !plan->create && !plan->component) {
    msl_refuse(writer, MS_SERIALIZATION_FAILED,
               "this loops back to a %s, whose converter needs `create` for that to load",
               plan->name.bytes);
  }
}

static void mark_trail(msl_writer *writer, uint32_t level, uint32_t number) {
  ms_buffer *trail = &writer->sharing.trail;
  if (MSL_COUNT(uint32_t, *trail) < level) msl_append(&writer->job, trail, sizeof(uint32_t));
  MSL_ARRAY(uint32_t, *trail)[level - 1] = number;
}

static bool write_form(msl_writer *writer, msl_form form, int index) {
  if (form.plan) return msl_write_object(writer, form.plan, index, form.tagged);
  msl_need_stack(&writer->job);
  msl_write_table(writer, form.kind, index);
  return false;
}

static void write_sighted(msl_writer *writer, msl_form form, int index, uint32_t number) {
  uint32_t parent = writer->descent.parent;
  uint32_t acyclic = writer->descent.acyclic;
  uint32_t level = ++writer->descent.level;
  writer->descent.parent = number;
  if (form.plan && form.plan->acyclic) writer->descent.acyclic = level;
  mark_trail(writer, level, number);
  sighting *seen = sighting_at(&writer->sharing, number);
  seen->plan = form.plan;
  seen->start = (uint32_t)writer->out.size;
  seen->level = level;
  seen->parent = parent;
  seen->progress = WRITTEN;
  seen->tagged = form.tagged;
  if (write_form(writer, form, index)) {
    seen = sighting_at(&writer->sharing, number);
    seen->bare = true;
    seen->end = (uint32_t)writer->out.size;
  }
  writer->descent.level--;
  writer->descent.parent = parent;
  writer->descent.acyclic = acyclic;
}

static void flatten(msl_writer *writer, msl_form form, int index, uint32_t number) {
  uint32_t anchor = msl_anchor(&writer->job, index);
  flattened *later = msl_append(&writer->job, &writer->sharing.flattened, sizeof *later);
  *later = (flattened){form, writer->descent, number, anchor, writer->job.mode};
  bool read_at_once = form.plan && form.plan->form == MSL_PLAN_FUNCTIONS;
  later->descent.chunk_depth =
      read_at_once ? writer->descent.chunk_depth + writer->nesting : writer->descent.read_depth;
  sighting_at(&writer->sharing, number)->progress = FLATTENED;
  write_ref(writer, number);
}

// Plain JSON tracks nothing: a loop shows as nesting without end, and is then looked for.
typedef struct {
  const void *address;
  size_t start;
} ancestor;

_Noreturn static void refuse_depth(msl_writer *writer) {
  const ancestor *trail = MSL_ARRAY(ancestor, writer->sharing.trail);
  for (size_t i = 1; i < MSL_COUNT(ancestor, writer->sharing.trail); i++) {
    for (size_t j = 0; j < i; j++) {
      if (trail[i].address != trail[j].address) continue;
      writer->out.size = trail[i].start;
      msl_refuse(writer, MS_SERIALIZATION_FAILED, "JSON cannot hold a cycle; stow:encode can");
    }
  }
  msl_refuse(writer, MS_LIMIT_EXCEEDED, "nested deeper than the limit of %zu levels",
             writer->job.runner->max_depth);
}

static void write_untracked(msl_writer *writer, int index) {
  ancestor *self = msl_append(&writer->job, &writer->sharing.trail, sizeof *self);
  *self = (ancestor){lua_topointer(writer->job.L, index), writer->out.size};
  if (writer->nesting >= writer->job.runner->max_depth) refuse_depth(writer);
  write_form(writer, (msl_form){0}, index);
  writer->sharing.trail.size -= sizeof *self;
}

void msl_write_tracked(msl_writer *writer, msl_form form, int index) {
  if (writer->job.mode == MSL_MODE_JSON) {
    write_untracked(writer, index);
    return;
  }
  if (form.plan && form.plan->value && form.plan->form == MSL_PLAN_FUNCTIONS) {
    write_form(writer, form, index);
    return;
  }
  uint32_t number = sight(writer, index, form.sliced);
  sighting *seen = sighting_at(&writer->sharing, number);
  if (seen->progress != PROMISED) {
    check_loop(writer, number);
    write_ref(writer, number);
    return;
  }
  if (writer->snapshot) seen->id = pin(writer, index);
  if (writer->nesting >= FLATTEN_AT) {
    flatten(writer, form, index, number);
  } else {
    write_sighted(writer, form, index, number);
  }
}

// Makes the trail that of a flattened table's parent. The part they have in common stays.
static void retrace(msl_writer *writer, uint32_t number) {
  uint32_t *trail = MSL_ARRAY(uint32_t, writer->sharing.trail);
  while (number) {
    const sighting *seen = sighting_at(&writer->sharing, number);
    if (trail[seen->level - 1] == number) return;
    trail[seen->level - 1] = number;
    number = seen->parent;
  }
}

static void write_flattened(msl_writer *writer) {
  ms_buffer *queue = &writer->sharing.flattened;
  msl_put_literal(writer, ",\"$deep\":");
  writer->nesting++;
  msl_open_bracket(writer, '[');
  while (queue->size) {
    queue->size -= sizeof(flattened);
    flattened next = MSL_ARRAY(flattened, *queue)[MSL_COUNT(flattened, *queue)];
    writer->descent = next.descent;
    writer->job.mode = next.mode;
    writer->chunk = writer->out.size;
    retrace(writer, next.descent.parent);
    msl_push_anchored(&writer->job, next.anchor);
    write_sighted(writer, next.form, lua_gettop(writer->job.L), next.sighting);
    lua_pop(writer->job.L, 1);
    msl_put_char(writer, ',');
  }
  msl_close_bracket(writer, ']');
  msl_close_bracket(writer, '}');
  writer->chunk = 0;
}

typedef struct {
  uint32_t offset;
  uint32_t sighting; // 0 for the brace that closes a wrapper
} splice;

static int compare_splices(const void *a, const void *b) {
  const splice *left = a;
  const splice *right = b;
  return (left->offset > right->offset) - (left->offset < right->offset);
}

static void add_splice(msl_writer *writer, uint32_t offset, uint32_t number) {
  *(splice *)msl_append(&writer->job, &writer->sharing.splices, sizeof(splice)) =
      (splice){offset, number};
}

static void list_splices(msl_writer *writer) {
  for (uint32_t i = 1; i <= MSL_COUNT(sighting, writer->sharing.sightings); i++) {
    const sighting *seen = sighting_at(&writer->sharing, i);
    if (seen->progress == PROMISED) {
      ms_fail(&writer->job.error, MS_SERIALIZATION_FAILED, seen->start,
              "this refers to an object that is in no scene and nowhere else in the save");
      msl_raise(&writer->job);
    }
    if (seen->id) add_splice(writer, seen->start + !seen->bare, i);
    if (seen->id && seen->bare) add_splice(writer, seen->end, 0);
  }
  if (writer->sharing.splices.size == 0) return;
  qsort(writer->sharing.splices.data, MSL_COUNT(splice, writer->sharing.splices), sizeof(splice),
        compare_splices);
}

// A shared object always gets its `$type`, since the reader may reach it by any of its references.
static void write_identity(msl_writer *writer, const sighting *seen, const char *text) {
  bool list = !seen->bare && text[0] == '[';
  if (list || seen->bare) msl_put_char(writer, '{');
  msl_put(writer, list ? "\"$list\":" : "\"$id\":", list ? 8 : 6);
  msl_write_integer(writer, seen->id);
  if (list) msl_put_char(writer, '}');
  msl_put_char(writer, ',');
  if (seen->plan && !seen->tagged) msl_write_tag(writer, seen->plan);
  if (seen->bare) msl_put_literal(writer, "\"$value\":");
  if (!seen->bare && (text[1] == ']' || text[1] == '}')) writer->out.size--;
}

static void splice_ids(msl_writer *writer, bool deep) {
  list_splices(writer);
  msl_start_rewrite(writer);
  const char *text = writer->draft.data;
  msl_room(writer, writer->draft.size + (size_t)writer->sharing.ids * 16);
  if (deep) msl_put_literal(writer, "{\"$root\":");
  size_t copied = 0;
  for (size_t i = 0; i < MSL_COUNT(splice, writer->sharing.splices); i++) {
    splice next = MSL_ARRAY(splice, writer->sharing.splices)[i];
    msl_put(writer, text + copied, next.offset - copied);
    copied = next.offset;
    if (next.sighting) {
      const sighting *seen = sighting_at(&writer->sharing, next.sighting);
      write_identity(writer, seen, text + seen->start);
    } else {
      msl_put_char(writer, '}');
    }
  }
  msl_put(writer, text + copied, writer->draft.size - copied);
}

void msl_finish_sharing(msl_writer *writer) {
  bool deep = writer->sharing.flattened.size > 0;
  if (deep) write_flattened(writer);
  if (writer->sharing.ids && writer->sharing.sightings.size) splice_ids(writer, deep);
}

void msl_free_sharing(msl_sharing *sharing) {
  ms_buffer_free(&sharing->sightings);
  ms_buffer_free(&sharing->trail);
  ms_buffer_free(&sharing->flattened);
  ms_buffer_free(&sharing->splices);
  ms_address_set_free(&sharing->met);
  free(sharing->buckets);
}
