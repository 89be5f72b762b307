// Allocation for the tool, which exits with status 2 when memory runs out. libjitscope never
// uses these. A size read from a file must be checked against that file before it gets here.
#pragma once

#include "base/attributes.h"

#include <stdarg.h>
#include <stdlib.h>

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

_Noreturn void exit_out_of_memory(void);

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
// As xcalloc, for a table that is read before it is written. Each page of calloc's would fault
// twice, and the second fault interrupts every other thread.
ALLOCATES void *xcalloc_resident(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *memory, size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t length);
ALLOCATES PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
ALLOCATES PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);

static inline void free_pointee(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

// Frees a pointer variable when it leaves its scope.
#define AUTO_FREE CLEANUP(free_pointee)
