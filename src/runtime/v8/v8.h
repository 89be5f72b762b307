// This folder holds all that is particular to V8, the JavaScript and WebAssembly engine of Node and
// Deno. preload/ runs inside the process and writes the jitdump, inspect/ reads the heap from
// outside, and log/ reads the traces of inlining.
//
// Paths such as src/objects/code.h are V8's own, which Node keeps under deps/v8. Where a comment
// gives one without a version, it is that of V8 12.4 (Node 22). Node 20 has V8 11.3, Node 24 has
// 13.6 and Node 26 has 14.6.
#pragma once

#include "model/runtime.h"

#include <stdbool.h>

extern const struct runtime v8_runtime;
extern const struct symbol_rules v8_symbols;
extern const struct category_rules v8_categories;
extern const struct log_rules v8_logs;
extern const struct inlining_rules v8_inlining;
extern const struct jitdump_repairs v8_jitdump_repairs;
extern const struct frame_rules v8_frames;
extern const struct ingest_rules v8_ingest_rules;
extern const struct known_settings v8_settings;

// Whether the symbol is JavaScript from `eval`, `new Function` or `vm`, whose script name does not
// identify one source text.
bool symbol_is_v8_without_file(const char *symbol);
extern const struct runtime_adapter v8_adapter;
extern const struct code_idioms v8_code_idioms;
extern const struct diff_idioms v8_diff_idioms;
extern const struct inspector v8_inspector;
