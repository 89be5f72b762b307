// PyPy, whose JIT compiles traces: loops, and bridges from their guards that often fail.
#pragma once

// How each symbol starts in the perf map that launcher.c writes.
#define PYPY_SYMBOL_PREFIX "PyPy: "
#define PYPY_BRIDGE_MARK "bridge " // Follows the prefix for a bridge.

extern const struct runtime_adapter pypy_adapter;
