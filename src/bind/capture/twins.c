#include "bind/capture/twins.h"

#define FOR_EACH_SEEN(other, capture, address)                                                     \
  for (uint32_t other = 0; ((other) = msl_next_seen(capture, address, other)) != 0;)

static ms_node *node_of(const msl_capture *capture, uint32_t seen) {
  return msl_node(capture, msl_seen_at(capture, seen)->node);
}

bool msl_share_row(msl_capture *capture, uint32_t number, const void *address) {
  enum {
    OF_THE_ROW = MS_NODE_MARKED | MS_NODE_LIST | MS_NODE_BOUND | MS_NODE_BRACED | MS_NODE_NOTED
  };
  ms_node *node = msl_node(capture, number);
  FOR_EACH_SEEN(other, capture, address) {
    const ms_node *twin = node_of(capture, other);
    if (twin->layout != node->layout || !ms_is_captured(twin)) continue;
    node->row = twin->row;
    node->form = twin->form;
    node->flags |= twin->flags & OF_THE_ROW;
    return true;
  }
  return false;
}

void msl_slice(msl_capture *capture, uint32_t number) {
  uint32_t identity = 0;
  FOR_EACH_SEEN(other, capture, msl_seen_at(capture, number)->address) {
    if (msl_seen_at(capture, other)->sliced) identity = node_of(capture, other)->identity;
  }
  if (!identity) identity = msl_add_node(capture, NULL, MS_NODE_SHARED);
  node_of(capture, number)->identity = identity;
  msl_seen_at(capture, number)->sliced = true;
}

static void take_row(ms_node *node, const ms_node *from) {
  node->row = from->row;
  node->flags = (uint16_t)((node->flags & ~MS_NODE_NOTED) | (from->flags & MS_NODE_NOTED));
}

// A later release may drop the field, and then only the untyped place is left to load the table.
static void reconcile(msl_capture *capture, uint32_t number, uint32_t untyped) {
  ms_node *node = node_of(capture, number);
  ms_node *twin = node_of(capture, untyped);
  if (node->form != MS_FORM_TABLE || twin->form != MS_FORM_TABLE) return;
  node->flags |= MS_NODE_EXPLICIT;
  // Dates and enums have no form that tells what they are, so they stay as they are in the table.
  const msl_kind *of = msl_seen_at(capture, number)->kind->of;
  bool marked = (twin->flags | node->flags) & MS_NODE_MARKED;
  if (!of || !msl_seen_at(capture, untyped)->flat || marked) return;
  if (of->id == MSL_KIND_CODED) take_row(node, twin);
  // Bytes say what they are at either place, for a load that keeps the field without knowing it.
  if (of->id == MSL_KIND_BYTES) {
    take_row(twin, node);
    twin->flags |= MS_NODE_EXPLICIT;
  }
}

void msl_reconcile_twins(msl_capture *capture) {
  for (uint32_t i = 1; capture->has_twins && i <= MS_COUNT(msl_seen, capture->seen); i++) {
    const msl_seen *seen = msl_seen_at(capture, i);
    if (!seen->kind || seen->kind->id == MSL_KIND_TYPE) continue;
    bool spelt_out = node_of(capture, i)->form != MS_FORM_PROMISE;
    FOR_EACH_SEEN(other, capture, seen->address) {
      const ms_node *twin = node_of(capture, other);
      if (twin->identity != node_of(capture, i)->identity) continue;
      spelt_out |= twin->form != MS_FORM_PROMISE && !(twin->flags & MS_NODE_UNTRACKED);
      if (!msl_seen_at(capture, other)->kind) reconcile(capture, i, other);
    }
    if (!spelt_out) capture->may_not_print = true;
  }
}
