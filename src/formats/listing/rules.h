// What the reader of listings needs to know about a runtime.
#pragma once

#include "model/names/symbol_name.h"

// The grammar of a report that shows hot regions, as JMH's perfasm does. A line is of a kind if it
// holds the text given here.
struct region_grammar {
	const char *region, *first_region, *region_end;
	const char *const *tables; // Ends with NULL.
	const char *table_of_methods;
	const char *title; // What a region's title holds, if its banner was left out.
	const char *entry_mark; // The pattern of the lines before a method's first row.
	const char *advice; // For a report that has no instructions.

	// Returns the symbol in a region's title and sets `name`, or returns NULL.
	const char *(*read_title)(const char *title, struct arena *arena, struct symbol_name *name);
	// The callee that the runtime's comments on a call name, or NULL.
	const char *(*target_in_comments)(const char *comments, struct arena *arena);
};

struct listing_rules {
	// No native symbol has the shape of this runtime's symbols.
	bool symbols_are_distinct;
	// Its code may also be precompiled into a library, which perf names like any other.
	bool has_code_in_libraries;
	// Its code may be followed by tables, which perf shows as instructions.
	bool code_ends_in_data;

	// The listings that it prints itself: see printouts/dialect.h. The last has a NULL name.
	const struct listing_dialect *dialects;
	// At most one runtime has this.
	const struct region_grammar *regions;
};

const struct region_grammar *region_grammar(void);
