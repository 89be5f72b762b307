// What /proc says about a process. Any of these can fail because the process has just gone.
// They all keep working when the main thread has ended before the others.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/vec.h"

#include <sys/types.h>

struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

bool pid_list_has(const struct pid_list *list, pid_t pid);
// False if it was not there. Changes the order.
bool pid_list_remove(struct pid_list *list, pid_t pid);

// Replaces the buffer's content with a small file's.
PRINTF_LIKE(2, 3) bool proc_read(struct buffer *out, const char *path_format, ...);
// A file that holds one number.
PRINTF_LIKE(2, 3) bool proc_read_number(int64_t *out, const char *path_format, ...);
// A symbolic link's target, to be freed; or NULL.
PRINTF_LIKE(1, 2) char *proc_read_link(const char *path_format, ...);

enum {
	TASK_NAME_SIZE = 16
};

struct task_stat {
	char name[TASK_NAME_SIZE];
	char state; // R running, Z and X dead.
	pid_t parent;
	uint64_t start_ticks; // Since boot.
	uint64_t kernel_ns; // CPU time used in the kernel, in whole ticks.
	uint64_t image; // Differs after an exec; 0 while there is none or we may not see it.
};

bool proc_task_stat(pid_t pid, pid_t tid, struct task_stat *out);
// False for a zombie too. `start_ticks`, unless 0, tells it from a later process with that pid.
bool proc_is_alive(pid_t pid, uint64_t start_ticks);

// The id under which /proc shows the process's memory, root and descriptors: its pid, or another
// thread's id once the main thread has ended.
pid_t proc_live_thread(pid_t pid);

// The CPU time that one thread has used, or NAN.
double proc_thread_cpu_ns(pid_t tid);

struct process_identity {
	pid_t pid; // Of the process, if a thread was asked about.
	pid_t inner_pid; // In its own pid namespace.
	uid_t uid; // The user who owns the files that it creates.
};

bool proc_identity(pid_t pid, struct process_identity *out);

// These append to the list.
void proc_threads(pid_t pid, struct pid_list *out);
void proc_thread_children(pid_t pid, pid_t tid, struct pid_list *out);
// The process and its descendants, parents first, without ourselves.
void proc_family(pid_t pid, struct pid_list *out);

struct proc_mapping {
	uint64_t start, end, file_offset, inode;
	uint32_t major, minor;
	bool is_executable;
	const char *path; // "//anon" if it has none.
};

// Reads a line of /proc/PID/maps. The path points into the line.
bool proc_parse_mapping(char *line, struct proc_mapping *out);
// Visits the executable mappings.
bool proc_each_mapping(pid_t pid, void (*visit)(const struct proc_mapping *, void *),
                       void *context);
// Where the process has the first byte of the file at that address. 0 unless it is that file.
uint64_t proc_file_base(pid_t pid, uint64_t address, const char *path);

// An O_PATH descriptor for a path as that process sees it, or -1. Follows no final link.
int proc_open_path(pid_t pid, const char *path);
// The number under which the process has that file open, or -1. Deleted files count; of several
// with that name, the largest.
int proc_find_descriptor(pid_t pid, const char *path);
// An O_PATH descriptor for the same file, or -1.
int proc_open_descriptor(pid_t pid, const char *path);
// Reads without stopping the process. Returns how many bytes could be read.
size_t proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size);
