// The inspectors' own process: it detaches from all that is the recorder's, and answers requests.
#include "base/clock.h"
#include "formats/perf/spool_facts.h"
#include "record/inspect/inspection.h"
#include "record/inspect/target_source.h"
#include "record/inspect/worker_messages.h"
#include "record/process/child.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum {
	// With a lower priority, a brief program on a busy machine would end before it got names.
	NICENESS = 5,
	MAX_CPU_SECONDS = 3, // For one request.
	MAX_OPEN_TRIES = 6,
	NOBODY = 65534,
	KEPT_HEAP_BYTES = 32 << 20,
};

#define FIRST_RETRY_NS (20 * NS_PER_MS)

struct opened_inspector {
	const struct inspector *inspector;
	void *state;
	unsigned tries;
	uint64_t next_try_ns;
};

struct session {
	int socket;
	struct target *target;
	inspector_choice *choose;
	const char *wanted_symbol; // While reads are being saved, only these are inspected.
	bool is_unprivileged; // Otherwise nothing is inspected.
	VEC(struct opened_inspector) opened;
};

static bool has_our_root(const struct process_access *access)
{
	struct stat theirs, ours;
	return !fstat(access->root, &theirs) && !stat("/", &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

// An inspector may load a library from the target's own folder, so it must have no more rights than
// the target has. A container's user has none to the files outside, whatever its id.
static bool give_up_rights(const struct process_access *access)
{
	bool is_contained = !geteuid() && !has_our_root(access);
	uid_t uid = is_contained ? NOBODY : access->uid;
	gid_t gid = is_contained ? NOBODY : access->gid;
	if (uid != geteuid() &&
	    (setgroups(0, NULL) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid)))
		return false;
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
}

static void save_reads(struct session *session, const char *directory, pid_t target_pid)
{
	AUTO_FREE char *path = xasprintf("%s/%d.memory", directory, target_pid);
	session->target->saved = fopen(path, "ae");
	if (!session->target->saved)
		return;
	setvbuf(session->target->saved, NULL, _IOLBF, 0);
	fprintf(session->target->saved, "arch %s\n", arch_name(ARCH_HOST));
}

static void *state_of(struct session *session, const struct inspector *inspector)
{
	struct opened_inspector *found = NULL;
	vec_each(opened, &session->opened)
		found = opened->inspector == inspector ? opened : found;
	if (!found) {
		vec_push(&session->opened, (struct opened_inspector){inspector});
		found = vec_last(&session->opened);
	}
	if (!found->state && found->tries < MAX_OPEN_TRIES &&
	    monotonic_ns() >= found->next_try_ns) {
		target_begin_inspection(session->target);
		found->state = inspector->open(session->target);
		found->next_try_ns = monotonic_ns() + (FIRST_RETRY_NS << 2 * found->tries++);
	}
	return found->state;
}

static void inspect(struct session *session, struct mapped_code code, struct buffer *out)
{
	if (!session->is_unprivileged ||
	    (session->wanted_symbol && !strstr(code.symbol, session->wanted_symbol)))
		return;
	const struct inspector *inspector = session->choose(code.symbol);
	void *state = state_of(session, inspector);
	CLEANUP(facts_deinit) struct fact_list facts = {0};
	if (state && inspection_run(session->target, inspector, state, code, &facts))
		spool_facts_encode(&facts, out);
}

static void answer(struct session *session, uint32_t id)
{
	uint64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	// The timer's signal ends an inspector that loops.
	setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_CPU_SECONDS}, NULL);
	AUTO_BUFFER struct buffer out = {0};
	buffer_extend(&out, sizeof(struct worker_reply));
	inspect(session, session->target->code.entries.items[id], &out);
	setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
	struct worker_reply reply = {clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns,
	                             out.size - sizeof(reply)};
	memcpy(reply.warning, session->target->warning, sizeof(reply.warning));
	*session->target->warning = 0;
	memcpy(out.data, &reply, sizeof(reply));
	if (send(session->socket, out.data, out.size, 0) != (ssize_t)out.size)
		_exit(0);
}

static void serve(struct session *session)
{
	FILE *in = fdopen(session->socket, "r");
	AUTO_BUFFER struct buffer symbol = {0};
	for (struct worker_request request; in && fread(&request, sizeof(request), 1, in);) {
		if (request.inspected_id != NO_ID) {
			answer(session, request.inspected_id);
			continue;
		}
		size_t length = request.symbol_length;
		buffer_truncate(&symbol, 0);
		if (fread(buffer_extend(&symbol, length), 1, length, in) != length)
			break;
		code_map_add(&session->target->code,
		             (struct mapped_code){.address = request.address,
		                                  .size = request.size,
		                                  .symbol = symbol.data,
		                                  .is_from_perf_map = request.is_from_perf_map},
		             length);
	}
	if (in)
		fclose(in);
}

void worker_main(int socket, pid_t target_pid, const struct process_access *access,
                 const struct code_map *map, inspector_choice *choose)
{
	const char *directory = getenv("JITSCOPE_SAVE_INSPECTIONS");
	int kept[] = {socket, access->memory, access->maps, access->root};
	child_keep_descriptors(kept, COUNT_OF(kept), directory);
	child_reset_signals();
	prctl(PR_SET_NAME, "jitscope-names");
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	// Each inspection frees megabytes that the next would otherwise have to fault in again.
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	struct session session = {socket, live_target_create(access), choose};
	session.target->code = *map;
	session.wanted_symbol = getenv("JITSCOPE_SAVE_SYMBOL");
	if (directory)
		save_reads(&session, directory, target_pid);
	// A change of user clears the request to die with the recorder, so it comes first.
	session.is_unprivileged = give_up_rights(access);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	serve(&session);
	_exit(0);
}
