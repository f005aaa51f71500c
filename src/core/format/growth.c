#include "core/format/growth.h"

#define ENOUGH (UINT64_C(1) << 40) // past every limit, and far from overflow

// A node that is being measured. Its links are those from `first_link` on.
typedef struct {
  uint32_t node;
  size_t first_link;
  uint64_t size;
} step;

// An object that gets an id is spelt out once, and may as well count for nothing.
static bool is_repeated(const ms_snapshot *snapshot, uint32_t number) {
  const ms_node *node = ms_node_at(snapshot, number);
  return snapshot->json ||
         (node->flags & (MS_NODE_UNTRACKED | MS_NODE_ABRIDGED)) == MS_NODE_UNTRACKED ||
         !((node->flags | ms_node_at(snapshot, node->identity)->flags) & MS_NODE_SHARED);
}

static void enter(ms_growth *growth, ms_printer *printer, const ms_snapshot *snapshot,
                  uint32_t node) {
  step next = {node, MS_COUNT(ms_link, growth->links), 0};
  next.size = ms_read_links(printer, snapshot, node, &growth->links).least_size;
  MS_ARRAY(uint64_t, growth->sizes)[node] = 1; // which is all that a loop counts for
  *(step *)ms_add(printer, &growth->path, sizeof next) = next;
}

static uint64_t measure(ms_growth *growth, ms_printer *printer, const ms_snapshot *snapshot,
                        uint32_t root) {
  uint64_t *sizes = MS_ARRAY(uint64_t, growth->sizes);
  if (!sizes[root]) enter(growth, printer, snapshot, root);
  while (growth->path.size) {
    step *top = MS_ARRAY(step, growth->path) + MS_COUNT(step, growth->path) - 1;
    size_t links = MS_COUNT(ms_link, growth->links);
    if (links == top->first_link) {
      sizes[top->node] = top->size ? top->size : 1;
      growth->path.size -= sizeof *top;
      continue;
    }
    uint32_t child = MS_ARRAY(ms_link, growth->links)[links - 1].value;
    bool counts = child && is_repeated(snapshot, child);
    if (counts && !sizes[child]) {
      enter(growth, printer, snapshot, child);
      continue;
    }
    if (counts && top->size < ENOUGH) top->size += sizes[child] < ENOUGH ? sizes[child] : ENOUGH;
    growth->links.size -= sizeof(ms_link);
  }
  return sizes[root];
}

uint64_t ms_least_text_size(ms_growth *growth, ms_printer *printer, const ms_snapshot *snapshot) {
  size_t count = MS_COUNT(ms_node, snapshot->nodes);
  size_t size = (count + 1) * sizeof(uint64_t);
  memset(ms_add(printer, &growth->sizes, size), 0, size);
  uint64_t largest = 0;
  for (uint32_t node = 1; node <= count; node++) {
    uint64_t own = measure(growth, printer, snapshot, node);
    if (own > largest) largest = own;
  }
  return largest;
}

void ms_growth_free(ms_growth *growth) {
  ms_buffer_free(&growth->sizes);
  ms_buffer_free(&growth->links);
  ms_buffer_free(&growth->path);
}
