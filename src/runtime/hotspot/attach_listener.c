// A JVM opens its socket when it gets SIGQUIT and finds a trigger file. The same signal ends a JVM
// that has no handler yet, and prints a thread dump if attaching is disabled, if the socket is open
// already, or if the file has gone. So it is sent only when all of those are ruled out. The
// trigger's rules are those of AttachListener::is_init_trigger, in
// os/linux/attachListener_linux.cpp (JDK 17) or os/posix/attachListener_posix.cpp (JDK 25).
#include "runtime/hotspot/attach_listener.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	STARTUP_MS = 2000,
	STALE_TRIGGER_SECONDS = 15,
};

enum attachability {
	ATTACH_UNKNOWN,
	ATTACH_ENABLED,
	ATTACH_DISABLED
};

int java_listener_connect(const struct attachment *attachment)
{
	AUTO_FREE char *name = xasprintf(".java_pid%d", attachment->process.identity.inner_pid);
	return attach_connect(attachment, attachment->tmp, name);
}

static bool is_listening(struct attachment *attachment)
{
	int socket = java_listener_connect(attachment);
	return socket >= 0 && !close(socket);
}

// The notification thread is the last to start, but older releases have none.
static bool has_started(struct attachment *attachment)
{
	return attach_has_thread(attachment, "Notification Th") ||
	       (attach_is_older_than(attachment, STARTUP_MS) &&
	        attach_has_thread(attachment, "Service Thread"));
}

static bool catches_quit(pid_t pid)
{
	AUTO_BUFFER struct buffer status = {0};
	proc_read(&status, "/proc/%d/status", pid);
	const char *caught = strstr(buffer_text(&status), "\nSigCgt:");
	return caught && strtoull(caught + strlen("\nSigCgt:"), NULL, 16) >> (SIGQUIT - 1) & 1;
}

// The counter's value follows its name and any padding. Its first digit says whether attaching is
// allowed (jvmCapabilities in share/services/runtimeService.cpp).
static enum attachability read_capabilities(const struct buffer *counters)
{
	const char name[] = "sun.rt.jvmCapabilities";
	const char *at = memmem(buffer_text(counters), counters->size, name, sizeof(name));
	if (!at)
		return ATTACH_UNKNOWN;
	const char *end = counters->data + counters->size;
	for (at += sizeof(name); at < end && !*at;)
		at++;
	return *at == '1' ? ATTACH_ENABLED : *at == '0' ? ATTACH_DISABLED : ATTACH_UNKNOWN;
}

// The JVM keeps its counters in /tmp/hsperfdata_USER/PID. Only a file that it has mapped is its
// own.
static enum attachability ask_counters(const struct attachment *attachment)
{
	pid_t pid = attachment->process.pid;
	AUTO_BUFFER struct buffer maps = {0}, counters = {0};
	proc_read(&maps, "/proc/%d/maps", pid);
	AUTO_FREE char *ending = xasprintf("/%d", attachment->process.identity.inner_pid);
	const char *marker = "/hsperfdata_";
	for (const char *at = buffer_text(&maps); (at = strstr(at, marker)); at++) {
		AUTO_FREE char *name = xstrndup(at, strcspn(at, "\n"));
		if (ends_with(name, ending) &&
		    proc_read(&counters, "/proc/self/fd/%d%s", attachment->tmp, name))
			return read_capabilities(&counters);
	}
	return ATTACH_UNKNOWN;
}

static bool mentions(const struct buffer *text, const char *word)
{
	return memmem(buffer_text(text), text->size, word, strlen(word));
}

// Without those counters, the JVM's options tell whether attaching is allowed. They are trusted
// only if they show why there are no counters, and name no file of further options.
static enum attachability ask_options(const struct attachment *attachment)
{
	AUTO_BUFFER struct buffer options = {0};
	proc_read(&options, "/proc/%d/cmdline", attachment->process.pid);
	for (size_t i = 0; i < options.size; i++)
		if (!options.data[i])
			options.data[i] = ' ';
	const char *variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		AUTO_FREE char *value = attach_variable(attachment, variables[i]);
		buffer_printf(&options, " %s", value ? value : "");
	}
	if (mentions(&options, "+DisableAttachMechanism"))
		return ATTACH_DISABLED;
	const char *indirections[] = {" @", "-XX:Flags=", "-XX:VMOptionsFile", "ReadVMOptionsFile"};
	for (size_t i = 0; i < COUNT_OF(indirections); i++)
		if (mentions(&options, indirections[i]))
			return ATTACH_UNKNOWN;
	return mentions(&options, "-XX:-UsePerfData") ||
	                       mentions(&options, "-XX:+PerfDisableSharedMem")
	               ? ATTACH_ENABLED
	               : ATTACH_UNKNOWN;
}

static struct error *check_signal_is_safe(const struct attachment *attachment)
{
	enum attachability answer = ask_counters(attachment);
	if (answer == ATTACH_UNKNOWN)
		answer = ask_options(attachment);
	if (answer == ATTACH_DISABLED)
		return error_new("it runs with -XX:+DisableAttachMechanism; restart it without, or "
		                 "under `jitscope record`");
	if (answer == ATTACH_UNKNOWN || !catches_quit(attachment->process.pid))
		return error_new("it may not allow attaching; if `jcmd %d VM.version` works, run "
		                 "that and record again",
		                 attachment->process.pid);
	return NULL;
}

static bool is_fresh(int directory, const char *name)
{
	struct stat status;
	return !fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) &&
	       time(NULL) - status.st_mtime < STALE_TRIGGER_SECONDS;
}

// The JVM accepts a trigger only from its own user or from root.
static bool create_trigger(const struct attachment *attachment, const char *name)
{
	int fd = openat(attachment->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	bool is_owned = !fchown(fd, attachment->process.identity.uid, (gid_t)-1);
	close(fd);
	if (!is_owned)
		unlinkat(attachment->tmp, name, 0);
	return is_owned;
}

static struct error *trigger(struct attachment *attachment)
{
	const struct process *process = &attachment->process;
	AUTO_FREE char *name = xasprintf(".attach_pid%d", process->identity.inner_pid);
	if (!is_fresh(attachment->tmp, name))
		unlinkat(attachment->tmp, name, 0);
	bool is_ours = create_trigger(attachment, name);
	// Otherwise another tool is sending the signal just now.
	if (!is_ours && errno != EEXIST)
		return error_errno("its /tmp takes no file");
	if (is_ours && !is_listening(attachment) &&
	    proc_is_alive(process->pid, process->start_ticks))
		kill(process->pid, SIGQUIT);
	bool answered = attach_wait(attachment, is_listening);
	// A JVM that is only late still needs the file.
	if (is_ours && (answered || !proc_is_alive(process->pid, process->start_ticks)))
		unlinkat(attachment->tmp, name, 0);
	return answered ? NULL : error_new("it did not open its attach socket");
}

struct error *java_listener_start(struct attachment *attachment)
{
	if (!attach_wait(attachment, has_started))
		return error_new("it has not finished starting");
	if (is_listening(attachment))
		return NULL;
	TRY(check_signal_is_safe(attachment));
	return trigger(attachment);
}
