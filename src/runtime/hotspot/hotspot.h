// This folder holds all that is particular to HotSpot, the JVM of OpenJDK. agent/ and preload/ run
// inside the JVM and describe its code. vm/ reads the JVM's structures from outside, for inspect/,
// which names what code refers to, and for frames/, which walks stacks. log/ reads inlining logs.
//
// Paths such as share/code/nmethod.hpp and cpu/x86/frame_x86.hpp are under src/hotspot in OpenJDK.
// Where a comment gives one without a version, it is that of both JDK 17.0.19 and JDK 25.0.5.
#pragma once

#include "model/runtime.h"

#include <stdint.h>

extern const struct runtime hotspot_runtime;
extern const struct symbol_rules hotspot_symbols;
extern const struct category_rules hotspot_categories;
extern const struct log_rules hotspot_logs;
extern const struct inlining_rules hotspot_inlining;
extern const struct listing_rules hotspot_listing;
extern const struct frame_rules hotspot_frames;
extern const struct ingest_rules hotspot_ingest_rules;
extern const struct known_settings hotspot_settings;
extern const struct runtime_adapter hotspot_adapter;
extern const struct inspector hotspot_inspector;
extern const struct code_idioms hotspot_code_idioms;
extern const struct diff_idioms hotspot_diff_idioms;
extern const struct harness_reader hotspot_jmh;

struct code_span;
// The `undo_retirement` of both its ingest rules and its diff idioms.
void hotspot_undo_retirement(struct code_span code, uint8_t *later);
