// The start of each node's text: a reference, or an opening and the frames that print the rest.
#ifndef MS_NODES_H
#define MS_NODES_H

#include "core/format/formatter.h"

// Prints a node, or pushes the frames that will.
void ms_enter_node(ms_formatter *f, const ms_node *node, bool explicit);

// Goes on with a node whose markers have been printed, from `row`.
void ms_open_rest(ms_formatter *f, const ms_node *node, const uint8_t *row);

// Opens a node that was too deep where it was met.
void ms_open_put_off(ms_formatter *f, ms_put_off later);

// Prints the members of the table at `cell`, if there is one, among those of the open object.
void ms_lend_members(ms_formatter *f, const uint8_t *cell);

// Scenes are numbered as the text comes to them. The first one's number is left out.
void ms_print_marker(ms_printer *printer, ms_marker marker); // `"$name":`
void ms_print_scene_number(ms_formatter *f, uint32_t scene, const char *key);

// At the node of this number, or with 0 a cell, that the capture could not store.
_Noreturn void ms_stop_at_error(ms_formatter *f, uint32_t node);

#endif
