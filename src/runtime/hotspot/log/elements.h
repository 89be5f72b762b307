// The meaning of the elements in HotSpot's compilation log.
//
// The main file's <tty> tells when code is installed and invalidated. The inlining decisions are in
// each compiler thread's <task>s, which come later or in other files. Both give the compile id.
//
// In JDK 17 and 25, a task is written by share/compiler/{compileTask,compileLog}.cpp. Its methods
// and calls come from share/c1/c1_GraphBuilder.cpp or share/opto/{parse1,doCall,compile}.cpp. The
// elements in <tty> come from share/code/{nmethod,dependencies}.cpp and
// share/runtime/deoptimization.cpp.
#pragma once

#include "formats/jit/log.h"

struct hotspot_elements {
	struct jit_logs *logs;
	const char *file_name;
	struct jit_log *log; // NULL until hotspot_elements_log.
	bool has_compilations;
	const char *compiler; // Of the thread whose tasks these are, or NULL.

	// The task being read. Ids of classes and methods hold only within it.
	uint32_t task; // A compilation, or NO_ID.
	size_t first_decision;
	struct id_map name_by_id;
	VEC(const char *) names;
	VEC(struct hotspot_site) sites; // The methods being parsed, the root first.
	VEC(struct hotspot_site) late_sites; // Where the next body is inlined, innermost first.
	bool in_late_inline;
	const char *callee; // Of the latest call.
	int64_t call_count;

	uint32_t trapped; // The compilation whose trap is being read, or NO_ID.
	const char *broken_dependency; // The latest. The thread that broke it then ends the code.
	int64_t writer, dependency_thread;
	VEC(struct hotspot_trap) traps; // By compilation: the latest.
	struct buffer path;
};

// Attributes are names and values in turn, as expat gives them.
void hotspot_element_start(struct hotspot_elements *elements, const char *name,
                           const char **attributes);
void hotspot_element_end(struct hotspot_elements *elements, const char *name);
struct jit_log *hotspot_elements_log(struct hotspot_elements *elements);
void hotspot_elements_deinit(struct hotspot_elements *elements);

// The name that a profile gives the method. `holder` is its class, with dots or slashes.
const char *hotspot_method_name(struct jit_log *log, const char *holder, const char *method);
