// Turns on V8's traces of inlining and deoptimisation, and keeps them out of the program's output.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// From now on what V8 prints goes to a file for each thread in the directory. `v8_code` is any
// address in V8's code. False if that cannot be done, and nothing has changed.
bool node_trace_divert(const char *directory, const void *v8_code);
// Whether the command line has V8 or Node print through C's stdout, which must then be left alone.
// `words` are separated by NULs.
bool node_trace_would_hide_output(const char *words, size_t size);
