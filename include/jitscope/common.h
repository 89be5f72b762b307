// What all parts of libjitscope share.
//
// The library never prints, exits or aborts, and has no global state. A function that fails changes
// nothing that can be observed and sets its output handle to NULL. Every `_destroy` accepts NULL.
// Arguments are borrowed only for the length of the call.
//
// A struct whose first member is `size` can grow in later releases. Zero it, set `size` to its
// sizeof, then set the members you need; zero always means the default. An older library accepts a
// newer struct as long as the members that it does not know are zero. Other structs never change.
#ifndef JITSCOPE_COMMON_H
#define JITSCOPE_COMMON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum jitscope_status {
	JITSCOPE_OK = 0,
	JITSCOPE_NO_MEMORY = 1,
	JITSCOPE_INVALID_ARGUMENT = 2,
	JITSCOPE_UNSUPPORTED = 3, // An option or flag from a later release.
	JITSCOPE_INVALID_GRAPH = 4,
	JITSCOPE_WRONG_PLAN = 5, // The counts were taken for another graph or plan.
	JITSCOPE_INVALID_PATTERN = 6,
	JITSCOPE_SYSTEM_ERROR = 7, // errno has the cause.
	JITSCOPE_STOPPED = 8, // A callback asked to stop.
};

// The host's allocator; where it is NULL, malloc and free are used. It is copied, and `context`
// must outlive the handle. It is called on the threads that use the handle, and must not call back
// into the library.
struct jitscope_allocator {
	// Returns memory aligned as malloc's is, or NULL.
	void *(*allocate)(void *context, size_t size);
	// Is told the size that was asked for. May be NULL, as for an arena.
	void (*release)(void *context, void *memory, size_t size);
	void *context;
};

// A constant English phrase; never NULL.
const char *jitscope_status_text(enum jitscope_status status);

// The release of the library in use, as "MAJOR.MINOR.PATCH".
const char *jitscope_version(void);

#ifdef __cplusplus
}
#endif
#endif
