#include "core/format/colours.h"

#include <stdlib.h>

// Each round of refining sees one link further. Large data gets the fewest, to keep time linear.
enum { FEWEST_ROUNDS = 16, LINK_BUDGET = 1 << 22 };

typedef struct {
  ms_printer *printer;
  const ms_snapshot *snapshot;
  ms_colours *all;
  uint32_t count; // of nodes
  uint64_t *colours;
  uint32_t *depths;
} painter;

static void *zeroed_by_node(ms_printer *printer, const ms_snapshot *snapshot, ms_buffer *array,
                            size_t item_size) {
  size_t size = (MS_COUNT(ms_node, snapshot->nodes) + 2) * item_size;
  return array->size ? array->data : memset(ms_add(printer, array, size), 0, size);
}

uint64_t ms_glance_at(ms_colours *all, ms_printer *printer, const ms_snapshot *snapshot,
                      uint32_t node) {
  uint64_t *glances = zeroed_by_node(printer, snapshot, &all->glances, sizeof *glances);
  if (glances[node]) return glances[node];
  all->scratch.size = 0;
  uint64_t hash = ms_read_links(printer, snapshot, node, &all->scratch).hash;
  for (size_t i = 0; i < MS_COUNT(ms_link, all->scratch); i++)
    hash += MS_ARRAY(ms_link, all->scratch)[i].label;
  return glances[node] = hash | 1;
}

static const ms_link *links_of(const painter *p, uint32_t node) {
  return MS_ARRAY(ms_link, p->all->links) + MS_ARRAY(uint32_t, p->all->first_links)[node];
}

static uint32_t identity_of(const painter *p, uint32_t node) {
  return node ? ms_node_at(p->snapshot, node)->identity : 0;
}

static void read_rows(painter *p) {
  ms_colours *all = p->all;
  uint32_t *first = zeroed_by_node(p->printer, p->snapshot, &all->first_links, sizeof *first);
  for (uint32_t node = 1; node <= p->count; node++) {
    p->colours[node] = ms_read_links(p->printer, p->snapshot, node, &all->links).hash;
    first[node + 1] = (uint32_t)MS_COUNT(ms_link, all->links);
  }
}

// Breadth first from the root, so a node's colour comes of all its shortest paths, and no other
// node has those.
static void paint_by_place(painter *p) {
  ms_buffer *queue = &p->all->scratch;
  queue->size = 0;
  *(uint32_t *)ms_add(p->printer, queue, sizeof(uint32_t)) = p->depths[1] = 1;
  for (size_t next = 0; next < MS_COUNT(uint32_t, *queue); next++) {
    uint32_t holder = MS_ARRAY(uint32_t, *queue)[next];
    for (const ms_link *link = links_of(p, holder); link < links_of(p, holder + 1); link++) {
      if (link->key) continue;
      if (!p->depths[link->value]) {
        p->depths[link->value] = p->depths[holder] + 1;
        *(uint32_t *)ms_add(p->printer, queue, sizeof(uint32_t)) = link->value;
      }
      if (p->depths[link->value] == p->depths[holder] + 1)
        p->colours[link->value] += ms_mix(p->colours[holder], link->label);
    }
  }
}

// From here on, only an object's identity has a colour and a depth.
static void join_twins(painter *p) {
  for (uint32_t node = 1; node <= p->count; node++) {
    uint32_t identity = identity_of(p, node);
    if (identity == node) continue;
    p->colours[identity] += p->colours[node];
    if (p->depths[node]) p->depths[identity] = p->depths[node];
  }
}

static bool is_placeless(const painter *p, uint32_t identity) {
  return identity && !p->depths[identity];
}

typedef struct {
  uint64_t label;
  uint32_t ends[3]; // identities: the holder, the key and the value
} edge;

// Leaves in `scratch` the links that touch an object with no place.
static void gather_edges(painter *p) {
  p->all->scratch.size = 0;
  for (uint32_t node = 1; node <= p->count; node++) {
    for (const ms_link *link = links_of(p, node); link < links_of(p, node + 1); link++) {
      edge found = {link->label,
                    {identity_of(p, node), identity_of(p, link->key), identity_of(p, link->value)}};
      if (is_placeless(p, found.ends[0]) || is_placeless(p, found.ends[1]) ||
          is_placeless(p, found.ends[2]))
        *(edge *)ms_add(p->printer, &p->all->scratch, sizeof found) = found;
    }
  }
}

static int compare_colours(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a;
  uint64_t right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

// Adds to each placeless object's colour those of its neighbours. `placeless` lists them. Returns
// how many colours they then have.
static size_t refine(painter *p, const uint32_t *placeless, size_t count, uint64_t *sums) {
  for (size_t i = 0; i < count; i++) sums[placeless[i]] = 0;
  for (size_t i = 0; i < MS_COUNT(edge, p->all->scratch); i++) {
    const edge *link = MS_ARRAY(edge, p->all->scratch) + i;
    uint64_t hash = link->label;
    for (int end = 0; end < 3; end++) hash = ms_mix(hash, p->colours[link->ends[end]]);
    for (int end = 0; end < 3; end++) sums[link->ends[end]] += ms_mix(hash, (uint64_t)end);
  }
  for (size_t i = 0; i < count; i++)
    p->colours[placeless[i]] = ms_mix(p->colours[placeless[i]], sums[placeless[i]]);
  for (size_t i = 0; i < count; i++) sums[i] = p->colours[placeless[i]];
  qsort(sums, count, sizeof *sums, compare_colours);
  size_t distinct = 1;
  for (size_t i = 1; i < count; i++) distinct += sums[i] != sums[i - 1];
  return distinct;
}

static void paint_by_neighbours(painter *p) {
  gather_edges(p);
  uint32_t *placeless = MS_ARRAY(uint32_t, p->all->first_links); // which has done its work
  size_t count = 0;
  for (uint32_t node = 1; node <= p->count; node++) {
    if (identity_of(p, node) == node && is_placeless(p, node)) placeless[count++] = node;
  }
  uint64_t *sums = zeroed_by_node(p->printer, p->snapshot, &p->all->next_colours, sizeof *sums);
  size_t rounds = FEWEST_ROUNDS + LINK_BUDGET / (MS_COUNT(edge, p->all->scratch) + count + 1);
  for (size_t distinct = 0; rounds-- && distinct < count;) {
    size_t before = distinct;
    distinct = refine(p, placeless, count, sums);
    if (distinct == before) break;
  }
}

uint64_t ms_colour_of(ms_colours *all, ms_printer *printer, const ms_snapshot *snapshot,
                      uint32_t node) {
  if (!all->colours.size) {
    painter p = {printer, snapshot, all, .count = (uint32_t)MS_COUNT(ms_node, snapshot->nodes)};
    p.colours = zeroed_by_node(printer, snapshot, &all->colours, sizeof *p.colours);
    p.depths = zeroed_by_node(printer, snapshot, &all->depths, sizeof *p.depths);
    read_rows(&p);
    paint_by_place(&p);
    join_twins(&p);
    paint_by_neighbours(&p);
  }
  return MS_ARRAY(uint64_t, all->colours)[ms_node_at(snapshot, node)->identity];
}

void ms_colours_free(ms_colours *all) {
  ms_buffer_free(&all->glances);
  ms_buffer_free(&all->colours);
  ms_buffer_free(&all->next_colours);
  ms_buffer_free(&all->depths);
  ms_buffer_free(&all->first_links);
  ms_buffer_free(&all->links);
  ms_buffer_free(&all->scratch);
}
