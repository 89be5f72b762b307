// Compiler attributes and small generic macros.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
// Calls deinit(&variable) when the variable leaves its scope.
#define CLEANUP(deinit) __attribute__((cleanup(deinit)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for sort callbacks.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Stands where an index into a table is expected, and means that there is none.
#define NO_ID UINT32_MAX
