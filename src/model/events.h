// The timed events that every reader of a recording emits and one ingest path consumes.
//
// All events but samples come first, in any order; then the samples, in any order. A spool that is
// still being written is read in several such rounds (ingest/spool/reader.h). Times are
// nanoseconds on the samples' clock, 0 meaning "from the start". Pids are as the sampler saw them.
// Pointers are borrowed for the call unless said otherwise.
#pragma once

#include "base/attributes.h"
#include "model/arch.h"

enum {
	MAX_BUILD_ID = 20
};
#define KERNEL_PID UINT32_MAX

struct build_id {
	uint8_t size; // 0 if unknown.
	uint8_t bytes[MAX_BUILD_ID];
};

enum task_change {
	TASK_FORK,
	TASK_EXEC,
	TASK_NAME,
	TASK_EXIT
};

struct task_event {
	enum task_change change; // A fork whose pid is its parent_pid starts a thread.
	uint64_t time_ns;
	uint32_t pid, tid, parent_pid, parent_tid;
	const char *name; // With TASK_EXEC and TASK_NAME.
};

// Whether a process begins, or begins to run another program.
static inline bool task_starts_image(const struct task_event *task)
{
	return task->change == TASK_EXEC ||
	       (task->change == TASK_FORK && task->pid != task->parent_pid);
}

// An executable mapping.
struct mapping_event {
	uint64_t time_ns;
	uint32_t pid;
	uint64_t address, size, file_offset;
	const char *path; // As the kernel names it: "//anon", "[vdso]", "/memfd:x (deleted)".
	struct build_id build_id;
};

// A jitdump's line table, which is decoded only when needed. See jitdump_read_lines.
struct raw_line_table {
	const uint8_t *data; // NULL if there is none.
	const char *symbol; // The code's symbol, or NULL. It can repair a garbled file name.
	uint32_t size;
	uint8_t address_bias; // Subtract this from each entry's address.
	bool big_endian;
	// The table is from jitscope's Java agent, and has inlined frames and bytecode offsets.
	bool is_inline_table;
};

enum code_origin {
	CODE_FROM_JITDUMP,
	// The jitdump's clock is not that of the samples, so the latest record for an address wins.
	CODE_FROM_UNTIMED_JITDUMP,
	CODE_FROM_PERF_MAP, // Has no time or bytes. Used where no jitdump has the code.
};

// `bytes` and `lines` point into a file that the sink keeps alive: see keep_file.
struct code_load_event {
	uint64_t time_ns;
	uint32_t pid;
	enum code_origin origin;
	enum arch arch;
	uint64_t address, size;
	int64_t code_index; // -1 if none.
	const char *symbol; // Not NUL-terminated.
	size_t symbol_length;
	const uint8_t *bytes; // NULL if none.
	struct raw_line_table lines;
};

struct code_move_event {
	uint64_t time_ns;
	uint32_t pid;
	uint64_t old_address, new_address, size;
};

enum {
	MEMORY_PAGE = 4096
};

// Bytes read from the running process: code, or a pointer that code calls through.
//
// Memory is read one MEMORY_PAGE at a time, and a page's events come in time order. The first event
// holds the whole page. Each later one means that the page was read again, and holds the part that
// had changed.
struct memory_event {
	uint64_t time_ns;
	uint32_t pid;
	uint64_t address;
	uint32_t size;
	const uint8_t *bytes;
	bool is_in_kept_file; // So the bytes are more than borrowed: see keep_file.
};

// Describes a sampled event, such as cycles.
struct counter_event {
	const char *name;
	int precision; // perf's precise_ip, or -1.
	int64_t frequency_hz; // -1 if it samples by period.
	bool has_stacks;
	uint32_t number; // From 0, in order of arrival. An earlier number corrects that event.
};

enum {
	USER_REGISTERS = 32
};

// A thread's user-mode state at a sample.
struct user_state {
	uint64_t pc; // 0 if it was not sampled.
	uint64_t registers[USER_REGISTERS]; // By their hardware numbers.
	uint32_t known_registers; // One bit for each.
	uint32_t stack_size;
	const uint8_t *stack; // From the stack pointer upwards.
};

struct sample_event {
	uint64_t time_ns, period;
	uint32_t pid, tid, event;
	uint64_t ip;
	bool in_kernel;
	// Innermost first, without context marks or the repeated leaf. The first `kernel_callers`
	// are in the kernel. All are return addresses, except that in a kernel sample the first
	// user entry is the interrupted instruction. They may hold marks: see stack_marks.h.
	const uint64_t *callers;
	uint32_t caller_count, kernel_callers;
	// NULL unless the stack still needs unwinding. In that case `callers` either lacks the
	// user-mode frames, or comes from frame pointers and may have skipped the caller that is in
	// the link register.
	const struct user_state *user;
	bool lacks_user_callers;
};

struct input_file;

// Embed this in the consumer's own struct. No function may be NULL.
struct event_sink {
	void (*machine)(struct event_sink *, enum arch arch);
	void (*counter)(struct event_sink *, const struct counter_event *);
	void (*task)(struct event_sink *, const struct task_event *);
	void (*mapping)(struct event_sink *, const struct mapping_event *);
	// Gives the build id for those mappings of the path that carry none of their own.
	void (*build_id)(struct event_sink *, const char *path, const struct build_id *);
	void (*code_load)(struct event_sink *, const struct code_load_event *);
	void (*code_move)(struct event_sink *, const struct code_move_event *);
	void (*memory)(struct event_sink *, const struct memory_event *);
	void (*sample)(struct event_sink *, const struct sample_event *);
	// These three may come at any point. Keys are those of struct setting.
	void (*loss)(struct event_sink *, uint64_t samples);
	void (*setting)(struct event_sink *, const char *key, const char *value);
	void (*warning)(struct event_sink *, const char *text);
	// Takes over a file that events point into, and zeroes the caller's struct.
	void (*keep_file)(struct event_sink *, struct input_file *file);
};
