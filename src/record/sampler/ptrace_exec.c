#include "record/sampler/ptrace_exec.h"

#include "record/sampler/ptrace_thread.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

static uint64_t auxiliary_value(pid_t pid, uint64_t type)
{
	AUTO_BUFFER struct buffer vector = {0};
	proc_read(&vector, "/proc/%d/auxv", pid);
	const Elf64_auxv_t *entries = (const Elf64_auxv_t *)vector.data;
	for (size_t i = 0; i < vector.size / sizeof(*entries); i++)
		if (entries[i].a_type == type)
			return entries[i].a_un.a_val;
	return 0;
}

static bool lacks_capabilities(pid_t pid, const char *program)
{
	AUTO_BUFFER struct buffer status = {0};
	return getxattr(program, "security.capability", NULL, 0) > 0 &&
	       proc_read(&status, "/proc/%d/status", pid) &&
	       strstr(buffer_text(&status), "\nCapPrm:\t0000000000000000");
}

// False for a script's interpreter, whose arguments are no longer those that the exec was given.
static bool was_executed_by_name(pid_t pid, const struct stat *program)
{
	char name[PATH_MAX + 1] = "";
	proc_read_memory(pid, auxiliary_value(pid, AT_EXECFN), name, PATH_MAX);
	AUTO_FREE char *path =
		xasprintf("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
	struct stat named;
	return !stat(path, &named) && named.st_dev == program->st_dev &&
	       named.st_ino == program->st_ino;
}

bool exec_lost_privileges(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/exe", pid);
	struct stat file;
	return !stat(path, &file) &&
	       ((file.st_mode & S_ISUID && auxiliary_value(pid, AT_EUID) != file.st_uid) ||
	        (file.st_mode & S_ISGID && auxiliary_value(pid, AT_EGID) != file.st_gid) ||
	        lacks_capabilities(pid, path)) &&
	       was_executed_by_name(pid, &file);
}

void exec_repeat(pid_t pid)
{
	thread_registers registers;
	if (!thread_get_registers(pid, &registers))
		return;
	// A new stack holds argc, then the arguments and the environment, each ending with NULL.
	uint64_t argc, argv = registers_sp(&registers) + sizeof(argc);
	if (proc_read_memory(pid, registers_sp(&registers), &argc, sizeof(argc)) != sizeof(argc) ||
	    !registers_borrow_instruction(&registers, pid, auxiliary_value(pid, AT_SYSINFO_EHDR)))
		return;
	struct system_call call = {
		SYS_execve,
		{auxiliary_value(pid, AT_EXECFN), argv, argv + (argc + 1) * sizeof(char *)}};
	registers_prepare_call(&registers, &call);
	thread_set_registers(pid, &registers);
}
