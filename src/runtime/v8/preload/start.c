// The Node half of the preloaded library. It has V8 report all code to a handler of ours, which
// writes a jitdump. V8's own --perf-prof would change the hash of its flags (FlagList::Hash in
// src/flags/flags.cc), so that it rejected code caches and snapshots, and Node may be told to
// refuse addons.
//
// The handler must be set for each isolate, on its thread. V8 is usually linked into the program,
// so only calls to libc can be intercepted. Node's Environment, of which the main thread and each
// worker have one, asks for the program's path when it is constructed: the isolate is ready then,
// and has run none of the user's code (GetExecPath in src/env.cc, Node 18 to 26).
#include "record/preload/number.h"
#include "runtime/v8/preload/api.h"
#include "runtime/v8/preload/dump.h"
#include "runtime/v8/preload/heap.h"
#include "runtime/v8/preload/options.h"
#include "runtime/v8/preload/positions.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	UV_EXEPATH_SIZE = 512,
	FIRST_VERSION_WITH_THREAD_LOCAL_ISOLATE = 11,
};

// The user's own flags may cover either. With --perf-prof, V8's dump has the machine code. With
// --interpreted-frames-native-stack, each interpreted function has machine code of its own.
static bool wants_machine_code, wants_bytecode;
static __thread void *watched_isolate;

static void add_code(const struct code_event *event)
{
	if (!(event->code_type == BYTE_CODE ? wants_bytecode : wants_machine_code))
		return;
	struct record_buffer records = {0};
	positions_write(event, &records);
	dump_load(event, &records);
	free(records.data);
}

static void on_code_event(const struct code_event *event)
{
	if (event->type != CODE_ADDED && event->type != CODE_MOVED)
		return;
	int old_errno = errno;
	if (dump_is_wanted())
		(event->type == CODE_ADDED ? add_code : dump_move)(event);
	errno = old_errno;
}

static void start(void)
{
	wants_machine_code = !dump_is_written_by_v8();
	struct command_line line;
	command_line_read(&line);
	wants_bytecode = !node_has_option(&line, "--interpreted-frames-native-stack");
	if ((wants_machine_code || wants_bytecode) && dump_open())
		heap_learn_layout(watched_isolate);
}

static void watch_current_isolate(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *isolate = v8_current_isolate();
	if (!isolate || isolate == watched_isolate)
		return;
	watched_isolate = isolate;
	pthread_once(&once, start);
	if (!dump_is_wanted())
		return;
	dump_hold_records(true);
	v8_set_code_event_handler(isolate, LIST_EXISTING_CODE, on_code_event);
	dump_hold_records(false);
}

// Until it is initialised, an older V8 takes another library's thread-specific value for the
// isolate. So it is not asked when such a library looks for the program.
static bool may_ask_for_isolate(const void *caller)
{
	return leading_number(v8_version()) >= FIRST_VERSION_WITH_THREAD_LOCAL_ISOLATE ||
	       (uintptr_t)caller - (uintptr_t)uv_exepath < UV_EXEPATH_SIZE;
}

// An allocator may call this while it starts, so it cannot look up libc's function with dlsym.
__attribute__((visibility("default"))) ssize_t readlink(const char *path, char *buf, size_t len)
{
	ssize_t length = readlinkat(AT_FDCWD, path, buf, len);
	int old_errno = errno;
	if (is_node() && (length >= 0 || errno != EFAULT) && !strcmp(path, "/proc/self/exe") &&
	    may_ask_for_isolate(__builtin_return_address(0)))
		watch_current_isolate();
	errno = old_errno;
	return length;
}
