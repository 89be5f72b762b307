// This folder reads what V8 prints with --trace-opt, --trace-deopt, --trace-turbo-inlining and
// --trace-maglev-inlining, and the rows that --log-code and --log-deopt add to its log file. One
// file may hold both. The trace has the decisions, and the rows have addresses and source lines.
//
// In V8 11.6 the trace comes from src/codegen/compiler.cc, src/deoptimizer/deoptimizer.cc and the
// files that ../inlining.c names, and the rows from src/logging/log.cc. Both were checked on Node
// 20 and 26.
#pragma once

#include "formats/jit/log.h"

extern const struct log_kind v8_trace_log, v8_code_log;

// Merges each log of rows into the trace of the same run, if there is one.
void v8_logs_unite(struct jit_logs *logs);
