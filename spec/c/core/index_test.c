#include "core/index.h"

#include "../check.h"

static ms_json_tape tape;
static ms_index found;
static ms_error error;

static bool try_index(const char *text) {
  ms_json_options options = {MS_DEFAULT_MAX_BYTES, MS_DEFAULT_MAX_DEPTH, false};
  ms_index_free(&found);
  found = (ms_index){0};
  CHECK(ms_json_parse(&tape, text, strlen(text), 0, &options, &error));
  return ms_index_tape(&found, &tape, &error);
}

static ms_json_node *index_of(const char *text) {
  CHECK_THAT(try_index(text), "%s: %s", text, error.message);
  return ms_json_root(&tape);
}

static ms_json_node *item(ms_json_node *array, int position) {
  ms_json_node *node = ms_first_item(array);
  while (position--) node = ms_json_skip(node);
  return node;
}

static ms_json_node *referent(const ms_json_node *reference) {
  CHECK(reference->flags & MS_INDEX_REFERENCE);
  return ms_json_root(&tape) + ms_referent(&found, reference)->node;
}

static void references_lead_either_way(void) {
  ms_json_node *root = index_of("[{\"$ref\":900},{\"$id\":900,\"$type\":\"A\"},[{\"$list\":-2},7],"
                                "{\"$ref\":-2},{\"$ref\":900}]");
  CHECK(referent(item(root, 0)) == item(root, 1) && referent(item(root, 4)) == item(root, 1));
  CHECK(referent(item(root, 3)) == item(root, 2));
  CHECK(ms_referent(&found, item(root, 0))->references == 2);
  CHECK(ms_referent(&found, item(root, 0))->markers & MS_MARKER_BIT(MS_MARKER_TYPE));
  CHECK(ms_count_items(item(root, 2)) == 1 && item(item(root, 2), 0)->integer == 7);
}

static void markers_are_found_in_any_order_and_spelling(void) {
  ms_json_node *root = index_of("{\"a\":1,\"$$b\":2,\"\\u0024type\":\"A\"}");
  CHECK(root[1].notes == MS_KEY_ORDINARY && root[3].notes == MS_KEY_ESCAPED);
  CHECK(ms_find_marker(root, MS_MARKER_TYPE) == root + 6 && !ms_find_marker(root, MS_MARKER_ID));
  CHECK(found.markers == MS_MARKER_BIT(MS_MARKER_TYPE));
}

static void equal_words_share_a_number(void) {
  ms_json_node *root =
      index_of("[{\"$type\":\"A\"},{\"$resource\":\"b\"},{\"$type\":\"\\u0041\"}]");
  CHECK(MS_COUNT(ms_word, found.words) == 2);
  CHECK(item(root, 0)[2].notes == item(root, 2)[2].notes);
  CHECK(item(root, 0)[2].notes != item(root, 1)[2].notes);
  CHECK(MS_COUNT(ms_name, found.names) == 1);
  CHECK(root + MS_ARRAY(ms_name, found.names)->object == item(root, 1));
}

static void faults_are_only_flagged(void) {
  const char *texts[] = {"{\"$ref\":1}", "{\"$id\":\"one\"}", "{\"$bytes\":\"\",\"a\":1}",
                         "{\"$later\":1}"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    ms_json_node *root = index_of(texts[i]);
    CHECK_THAT(root->flags & MS_INDEX_FAULTY, "%s has no fault", texts[i]);
    ms_fault fault = ms_index_fault(&tape, root, false);
    CHECK(fault.key == root + 1 && (fault.reason == NULL) == (i == 0));
  }
  CHECK(!ms_index_fault(&tape, ms_json_root(&tape), true).key); // plain data keeps a later marker
}

static void an_id_may_not_repeat(void) {
  CHECK(!try_index("[{\"$id\":1},[{\"$list\":1}]]"));
  CHECK(error.code == MS_PARSE_ERROR);
}

static void a_deep_entry_with_one_place_is_told(void) {
  ms_json_node *root = index_of("{\"$root\":[{\"$ref\":1},{\"$ref\":2},{\"$ref\":2}],"
                                "\"$deep\":[{\"$id\":1},{\"$id\":2}]}");
  ms_json_node *deep = ms_find_marker(root, MS_MARKER_DEEP);
  CHECK(item(deep, 0)->flags & MS_INDEX_ONE_PLACE && !(item(deep, 1)->flags & MS_INDEX_ONE_PLACE));
}

static void words_past_the_last_number_are_told(void) {
  enum { WORDS = 70000 };
  char *text = malloc((size_t)WORDS * 24);
  CHECK(text);
  size_t size = 0;
  for (int i = 0; i < WORDS; i++)
    size += (size_t)sprintf(text + size, "%c{\"$type\":\"%d\"}", i ? ',' : '[', i);
  memcpy(text + size, "]", 2);
  ms_json_node *root = index_of(text);
  CHECK(found.has_unnumbered_words && item(root, 0)[2].notes && !item(root, WORDS - 1)[2].notes);
  free(text);
}

int main(void) {
  references_lead_either_way();
  markers_are_found_in_any_order_and_spelling();
  equal_words_share_a_number();
  faults_are_only_flagged();
  an_id_may_not_repeat();
  a_deep_entry_with_one_place_is_told();
  words_past_the_last_number_are_told();
  ms_index_free(&found);
  ms_json_tape_free(&tape);
  return 0;
}
