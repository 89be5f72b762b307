// The event file that .NET's EventPipe writes, of which the JIT's events are read. The format is
// that of src/TraceEvent/EventPipe/NetTraceFormat_v5.md in PerfView 3.2.5, and was checked on .NET
// 8 and 10.
#pragma once

#include "formats/jit/log.h"

// The provider, its JIT, JIT tracing and IL map keywords, and the level that they need.
#define NETTRACE_JIT_EVENTS "Microsoft-Windows-DotNETRuntime:0x21010:5"

extern const struct log_kind nettrace_log;
