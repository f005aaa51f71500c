#include "bind/capture/simple.h"

#include <float.h>
#include <math.h>

#include "bind/plan/struct_memory.h"

enum { VECTOR_ROOM = MS_CELL_ROOM * (1 + MSL_MAX_VALUE_NUMBERS) };

MS_INLINE uint8_t *put_real(uint8_t *out, double value, bool single) {
  if (single && fabs(value) <= FLT_MAX) return ms_put_float(out, (float)value);
  return ms_put_double(out, value);
}

MS_INLINE uint8_t *begin_vector(uint8_t *out, const msl_plan *plan) {
  const void *layout = &plan->stored;
  return ms_put_cell(out, MS_CELL_VECTOR, &layout, sizeof layout);
}

void msl_put_numbers(msl_capture *capture, const msl_plan *plan, const double *numbers, bool single,
                     bool whole) {
  uint8_t *out = msl_cells(capture, VECTOR_ROOM);
  if (whole) out = begin_vector(out, plan);
  for (size_t i = 0; i < plan->count; i++)
    out = put_real(out, numbers[i], single || plan->fields[i].kind.single);
  msl_end_cells(capture, out);
}

MS_INLINE bool to_real(const msl_item *item, double *real) {
  *real = item->type == MSL_ITEM_REAL ? item->real : (double)item->integer;
  return item->type == MSL_ITEM_REAL || item->type == MSL_ITEM_INTEGER;
}

MS_INLINE bool loses_digits(const msl_item *item, double real) {
  return item->type == MSL_ITEM_INTEGER && (real >= 0x1p63 || (int64_t)real != item->integer);
}

MS_INLINE bool to_integer(const msl_item *item, int64_t *integer) {
  *integer = item->integer;
  if (item->type == MSL_ITEM_INTEGER) return true;
  if (item->type != MSL_ITEM_REAL || !(item->real >= -0x1p63 && item->real < 0x1p63)) return false;
  *integer = (int64_t)item->real;
  return (double)*integer == item->real;
}

MS_INLINE bool put_table_vector(msl_capture *capture, const msl_kind *kind, const void *table) {
  const msl_plan *plan = kind->plan;
  uint8_t *out = begin_vector(msl_cells(capture, VECTOR_ROOM), plan);
  for (const msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    msl_item member;
    double real = 0;
    if (!msl_direct_member(table, field->key, &member) || !to_real(&member, &real)) return false;
    out = put_real(out, real, kind->single || field->kind.single);
  }
  msl_end_cells(capture, out);
  return true;
}

MS_INLINE bool put_simple(msl_capture *capture, const msl_kind *kind, const msl_item *item) {
  int64_t integer = 0;
  double real = 0;
  switch (kind->id) {
  case MSL_KIND_BOOL: return item->type <= MSL_ITEM_TRUE && msl_put_scalar(capture, item);
  case MSL_KIND_INT:
  case MSL_KIND_UINT:
  case MSL_KIND_MASK:
    if (!to_integer(item, &integer) || !msl_kind_admits(kind, integer)) return false;
    msl_put(capture, ms_put_integer, integer);
    return true;
  case MSL_KIND_REAL:
    if (!to_real(item, &real)) return false;
    if (kind->keeps_integers ? item->type == MSL_ITEM_INTEGER
                             : !kind->single && loses_digits(item, real))
      return msl_put_scalar(capture, item);
    msl_end_cells(capture, put_real(msl_cells(capture, MS_CELL_ROOM), real, kind->single));
    return true;
  case MSL_KIND_ASSET:
    if (capture->job.runner->names_assets) return false;
    return item->type == MSL_ITEM_STRING && msl_put_scalar(capture, item);
  case MSL_KIND_STRING: return item->type == MSL_ITEM_STRING && msl_put_scalar(capture, item);
  case MSL_KIND_ANY: return msl_put_scalar(capture, item);
  case MSL_KIND_TYPE:
    return capture->job.runner->direct && item->type == MSL_ITEM_TABLE && kind->plan &&
           kind->plan->form == MSL_PLAN_NUMBERS && put_table_vector(capture, kind, item->table);
  default: return false;
  }
}

bool msl_put_simple(msl_capture *capture, const msl_kind *kind, const msl_item *item) {
  return put_simple(capture, kind, item);
}

msl_field *msl_put_table_fields(msl_capture *capture, msl_field *field, const msl_field *end,
                                const void *table) {
  msl_item item;
  while (field < end && !field->get && !field->write_if &&
         msl_direct_member(table, field->key, &item) && put_simple(capture, &field->kind, &item))
    field++->was_present = true;
  return field;
}

// For a float or a double in memory that need not be aligned.
MS_INLINE uint8_t *put_stored_real(uint8_t *out, const char *memory, bool is_float, bool single) {
  float narrow = 0;
  double wide = 0;
  if (!is_float) return put_real(out, *(double *)memcpy(&wide, memory, sizeof wide), single);
  memcpy(&narrow, memory, sizeof narrow);
  return ms_put_float(out, narrow);
}

MS_INLINE bool put_member(msl_capture *capture, const msl_field *field, const char *instance) {
  const msl_member *member = field->member;
  const msl_kind *kind = &field->kind;
  uint8_t *out = msl_cells(capture, VECTOR_ROOM);
  int64_t integer = 0;
  msl_text text;
  switch (field->direct) {
  case MSL_DIRECT_BOOL:
    out = ms_put_tag(out, msl_load_bool(member, instance) ? MS_CELL_TRUE : MS_CELL_FALSE);
    break;
  case MSL_DIRECT_INTEGER:
    integer = msl_load_integer(member, instance);
    if (integer < 0 && member->type == MSL_MEMBER_UINT) {
      out = ms_put_cell(out, MS_CELL_UINT64, &integer, sizeof integer);
      break;
    }
    if (!msl_kind_admits(kind, integer)) return false;
    out = ms_put_integer(out, integer);
    break;
  case MSL_DIRECT_REAL:
    out = put_stored_real(out, instance + member->offset, member->single, kind->single);
    break;
  case MSL_DIRECT_NUMBERS:
    out = begin_vector(out, kind->plan);
    for (size_t i = 0; i < kind->plan->count; i++) {
      size_t at = member->offset + i * (member->single ? sizeof(float) : sizeof(double));
      out = put_stored_real(out, instance + at, member->single,
                            kind->single || kind->plan->fields[i].kind.single);
    }
    break;
  case MSL_DIRECT_ASSET:
  case MSL_DIRECT_CHARS:
    if (field->direct == MSL_DIRECT_ASSET && capture->job.runner->names_assets) return false;
    text = msl_load_chars(member, instance);
    msl_put_text(capture, text.bytes, text.size);
    return true;
  default: return false;
  }
  msl_end_cells(capture, out);
  return true;
}

bool msl_put_member(msl_capture *capture, msl_field *field, const msl_handle *handle) {
  msl_direct_access(&capture->job, field);
  return put_member(capture, field, msl_instance(capture->job.L, handle));
}

msl_field *msl_put_struct_fields(msl_capture *capture, msl_field *field, const msl_field *end,
                                 const msl_handle *handle) {
  const char *instance = handle->owner ? msl_find_memory(handle) : handle->instance;
  while (instance && field < end && !field->get && !field->write_if &&
         put_member(capture, field, instance))
    field++;
  return field;
}

size_t msl_put_items(msl_capture *capture, const msl_field *field, const char *items,
                     size_t count) {
  size_t done = 0;
  while (done < count && put_member(capture, field, items + done * field->member->size)) done++;
  return done;
}

static bool is_all_numbers(const msl_plan *plan) {
  for (const msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    if (field->direct != MSL_DIRECT_INTEGER && field->direct != MSL_DIRECT_REAL) return false;
  }
  return true;
}

MS_INLINE bool put_members(msl_capture *capture, const msl_plan *plan, const char *instance) {
  for (const msl_field *field = plan->fields; field < plan->fields + plan->count; field++) {
    if (!put_member(capture, field, instance)) return false;
  }
  return true;
}

static bool put_as_node(msl_capture *capture, const msl_plan *plan, const char *instance) {
  uint32_t node = msl_add_node(capture, plan, MS_NODE_UNTRACKED);
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  size_t gap = msl_open_gap(capture);
  msl_begin_row(capture, node, MS_FORM_FIELDS);
  bool whole = put_members(capture, plan, instance);
  msl_close_gap(capture, gap);
  if (!whole) capture->snapshot.nodes.size -= sizeof(ms_node);
  return whole;
}

size_t msl_put_structs(msl_capture *capture, const msl_plan *plan, const char *items,
                       size_t count) {
  bool as_vectors = is_all_numbers(plan); // which need no node
  for (size_t done = 0; done < count; done++, items += plan->layout->size) {
    size_t start = capture->snapshot.cells.size;
    if (as_vectors) msl_end_cells(capture, begin_vector(msl_cells(capture, MS_CELL_ROOM), plan));
    if (as_vectors ? put_members(capture, plan, items) : put_as_node(capture, plan, items))
      continue;
    capture->snapshot.cells.size = start;
    return done;
  }
  return count;
}
