// Loads our agent into a running JVM through HotSpot's attach socket. Where that is not allowed,
// the JVM is asked for a perf map, which has names only.
#include "base/text.h"
#include "runtime/hotspot/agent/protocol.h"
#include "runtime/hotspot/attach_listener.h"
#include "runtime/hotspot/launcher.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

// A request is the protocol's version, a command and three arguments. An answer is a status line,
// then what the command printed, which goes into `output`. See read_request and complete in
// os/linux/attachListener_linux.cpp (JDK 17) or os/posix/attachListener_posix.cpp (JDK 25).
static struct error *run_command(const struct attachment *attachment, const char *const words[4],
                                 struct buffer *output)
{
	int socket = java_listener_connect(attachment);
	if (socket < 0)
		return error_new("its attach socket has gone");
	AUTO_BUFFER struct buffer request = {0}, reply = {0};
	buffer_append(&request, "1", sizeof("1"));
	for (int i = 0; i < 4; i++)
		buffer_append(&request, words[i], strlen(words[i]) + 1);
	TRY(attach_exchange(socket, &request, &reply));
	const char *text = reply.data + strcspn(reply.data, "\n");
	text += *text == '\n';
	buffer_printf(output, "%.*s", (int)strcspn(text, "\n"), text);
	return starts_with(reply.data, "0\n") ? NULL
	                                      : error_new("it said \"%s\"", buffer_text(output));
}

static struct error *make_directory(struct attachment *attachment)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/.jitscope-XXXXXX", attachment->tmp);
	if (!mkdtemp(path))
		return error_errno("its /tmp takes no directory");
	attachment->directory = xasprintf("/tmp/%s", path_base_name(path));
	attachment->lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (attachment->lock < 0 || flock(attachment->lock, LOCK_EX | LOCK_NB) ||
	    fchown(attachment->lock, attachment->process.identity.uid, (gid_t)-1))
		return error_errno("%s", attachment->directory);
	return NULL;
}

static bool can_load_in_place(const struct attachment *attachment, const char *agent)
{
	AUTO_FREE char *inside =
		xasprintf("/proc/%d/root%s", proc_live_thread(attachment->process.pid), agent);
	struct stat ours, theirs;
	return attachment->process.identity.uid == geteuid() && !stat(agent, &ours) &&
	       !stat(inside, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

static struct error *copy_agent(const struct attachment *attachment, const char *agent)
{
	int source = open(agent, O_RDONLY | O_CLOEXEC);
	if (source < 0)
		return error_errno("%s", agent);
	int copy = openat(attachment->lock, JAVA_AGENT_NAME,
	                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555);
	ssize_t sent = copy < 0 || fchmod(copy, 0555) ? -1 : 1;
	while (sent > 0)
		sent = sendfile(copy, source, NULL, INT32_MAX);
	struct error *err = sent ? error_errno("the agent could not be copied to its /tmp") : NULL;
	if (copy >= 0)
		close(copy);
	close(source);
	return err;
}

// The output of a command that we launched must be that of a plain run.
static bool would_print_notice(const struct attachment *attachment)
{
	pid_t pid = attachment->process.pid;
	AUTO_FREE char *version = java_version(pid, attachment->library);
	AUTO_BUFFER struct buffer arguments = {0};
	proc_read(&arguments, "/proc/%d/cmdline", pid);
	return version && strtol(version, NULL, 10) >= JAVA_FIRST_WITH_ATTACH_NOTICE &&
	       !memmem(buffer_text(&arguments), arguments.size, JAVA_QUIET_ATTACH_OPTION,
	               strlen(JAVA_QUIET_ATTACH_OPTION));
}

static struct error *load_agent(struct attachment *attachment)
{
	if (attachment->unreachable && would_print_notice(attachment))
		return error_new("it would print a notice; give it " JAVA_QUIET_ATTACH_OPTION);
	AUTO_FREE char *agent = java_find_agent();
	if (!agent)
		return error_new(JAVA_AGENT_NAME
		                 " is missing; install a JDK and build jitscope again");
	TRY(make_directory(attachment));
	bool in_place = can_load_in_place(attachment, agent);
	if (!in_place)
		TRY(copy_agent(attachment, agent));
	AUTO_FREE char *copy = xasprintf("%s/" JAVA_AGENT_NAME, attachment->directory);
	attach_expect_file(attachment, true, "%s/jit-%d.dump", attachment->directory,
	                   attachment->process.identity.inner_pid);
	AUTO_BUFFER struct buffer output = {0};
	const char *words[] = {"load", in_place ? agent : copy, "true", attachment->directory};
	TRY(run_command(attachment, words, &output));
	const char *said = buffer_text(&output);
	attachment->is_on = !strcmp(said, "return code: 0") || !strcmp(said, "0");
	return attachment->is_on ? NULL : error_new("it said \"%s\"", said);
}

static struct error *list_code(struct attachment *attachment)
{
	attach_expect_file(attachment, true, "/tmp/perf-%d.map",
	                   attachment->process.identity.inner_pid);
	AUTO_BUFFER struct buffer output = {0};
	return run_command(attachment, (const char *[]){"jcmd", "Compiler.perfmap", "", ""},
	                   &output);
}

static struct error *begin(struct attachment *attachment)
{
	TRY(java_listener_start(attachment));
	struct error *refusal = load_agent(attachment);
	if (!refusal)
		return NULL;
	struct error *err = list_code(attachment);
	attachment->lists_code = !err;
	error_destroy(err);
	if (!attachment->lists_code)
		return refusal;
	attachment->warning =
		xasprintf("Java process %d did not take our agent, so its methods have no tiers or "
	                  "lines: %s",
	                  attachment->process.pid, error_message(refusal));
	error_destroy(refusal);
	return NULL;
}

static void refresh(struct attachment *attachment)
{
	if (attachment->lists_code)
		error_destroy(list_code(attachment));
}

// The agent stops when the lock goes.
static void end(struct attachment *attachment)
{
	if (attachment->lock >= 0) {
		AUTO_FREE char *dump =
			xasprintf("jit-%d.dump", attachment->process.identity.inner_pid);
		unlinkat(attachment->lock, dump, 0);
		unlinkat(attachment->lock, JAVA_AGENT_NAME, 0);
	}
	if (attachment->directory)
		unlinkat(attachment->tmp, path_base_name(attachment->directory), AT_REMOVEDIR);
	if (attachment->lock >= 0)
		close(attachment->lock);
	free(attachment->directory);
}

static bool is_runtime(const struct process *process, const char *path)
{
	return starts_with(path_base_name(path), "libjvm.so");
}

const struct attach_method java_attach_method = {
	.runtime = "Java",
	.is_runtime = is_runtime,
	.begin = begin,
	.refresh = refresh,
	.end = end,
	.needs_preload = true,
};
