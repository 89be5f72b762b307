// A JVMTI agent that writes HotSpot's generated code to a jitdump: see
// runtime/hotspot/agent/protocol.h.
//
// It prints nothing and never fails the JVM's start. Each load or attach has a JVMTI environment
// and a session of its own. Listening for compiled methods also makes HotSpot describe every
// instruction, as -XX:+DebugNonSafepoints does.
#include "base/clock.h"
#include "runtime/hotspot/agent/dump.h"
#include "runtime/hotspot/agent/method.h"
#include "runtime/hotspot/agent/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
	// Code is replayed once, at the start, so only the ids handed out by then can come twice.
	REMEMBERED_IDS = 1 << 23
};

// Never freed once events are on, since one may be under way at any time.
struct session {
	struct java_vm vm;
	struct java_dump dump;
	int directory;
	char *attach_directory; // NULL unless the agent came through the attach socket.
	uint64_t start_ns;
	_Atomic pid_t replaying_thread;
	_Atomic uint64_t first_method_ns;
	_Atomic bool has_replayed;
	bool has_early_code; // The JVM compiled it before we listened.
	_Atomic uint32_t last_replayed_id; // The highest id that was replayed.
	uint8_t *seen_ids; // One bit for each compile id.
};

static void listen_for_code(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
	(*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
	(*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
}

// NULL once the session has ended.
static struct session *session_of(jvmtiEnv *jvmti)
{
	struct session *session = NULL;
	(*jvmti)->GetEnvironmentLocalStorage(jvmti, (void **)&session);
	return session && java_dump_is_open(&session->dump) ? session : NULL;
}

static bool is_repeat(struct session *session, uint32_t id)
{
	uint8_t bit = 1 << id % 8;
	return id && id < REMEMBERED_IDS &&
	       __atomic_fetch_or(&session->seen_ids[id / 8], bit, __ATOMIC_RELAXED) & bit;
}

// When to say that code was loaded. JVMTI replays existing code in no particular order, and a
// starting JVM delivers its events late. All such code gets the time of the first method, so that
// readers order it by compile id. Late C2 code keeps its own time: it may be finished long after
// its id was handed out, and must not be dated before it was written.
static uint64_t load_time(struct session *session, struct java_compilation compilation,
                          bool is_replay, uint64_t now_ns)
{
	uint64_t first_ns = 0;
	if (atomic_compare_exchange_strong(&session->first_method_ns, &first_ns, now_ns))
		first_ns = now_ns;
	if (is_replay && compilation.id > session->last_replayed_id)
		session->last_replayed_id = compilation.id;
	bool is_late = !session->attach_directory && compilation.tier &&
	               !strcmp(compilation.tier, "C1") &&
	               (!session->has_replayed || compilation.id < session->last_replayed_id);
	return is_replay || is_late ? first_ns : now_ns;
}

static char *method_symbol(jvmtiEnv *jvmti, jmethodID id, struct java_compilation compilation,
                           const struct java_vm *vm, const char *code)
{
	struct java_method method;
	java_method_init(&method, jvmti, id);
	bool is_linker = !compilation.tier && method.symbol &&
	                 strstr(method.symbol, " java.lang.invoke.MethodHandle.");
	char *linker = is_linker ? java_vm_linker_symbol(vm, code) : NULL;
	if (linker) {
		free(method.symbol);
		method.symbol = linker;
	}
	const char *name = method.symbol ? method.symbol : "void unknown.method()";
	char *symbol;
	int length = compilation.tier ? asprintf(&symbol, "%s[%s%s]", name, compilation.tier,
	                                         compilation.is_osr ? " OSR" : "")
	                              : asprintf(&symbol, "%s", name);
	java_method_deinit(&method, jvmti);
	return length < 0 ? NULL : symbol;
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *start,
                              jint map_length, const jvmtiAddrLocationMap *map,
                              const void *compile_info)
{
	uint64_t time_ns = monotonic_ns();
	struct session *session = session_of(jvmti);
	if (!session) {
		listen_for_code(jvmti, JVMTI_DISABLE);
		return;
	}
	struct java_compilation compilation = java_vm_compilation(&session->vm, start);
	if (size <= 0 || is_repeat(session, compilation.id))
		return;
	char *symbol = method_symbol(jvmti, method, compilation, &session->vm, start);
	if (!symbol)
		return;
	bool is_replay = session->replaying_thread == gettid();
	bool is_old = is_replay && session->has_early_code;
	const char *flag = session->vm.debugs_non_safepoints;
	struct java_code code = {symbol, start, (size_t)size, compilation.id};
	// JVMTI leaves the layout of compile_info to each JVM, and we know only HotSpot's.
	struct java_positions positions =
		java_positions_encode(jvmti, code, session->vm.is_hotspot ? compile_info : NULL,
	                              is_old && !(flag && *flag));
	java_dump_load(&session->dump, code, positions,
	               load_time(session, compilation, is_replay, time_ns));
	free(positions.data);
	free(symbol);
}

static void write_codelet(void *context, struct java_code codelet)
{
	struct session *session = context;
	char name[160];
	snprintf(name, sizeof(name), "Interpreter: %s", codelet.name);
	// Every interpreted caller in a stack is at a return entry point, so that gets the plain
	// name.
	codelet.name = !strcmp(codelet.name, "return entry points") ? "Interpreter" : name;
	java_dump_load(&session->dump, codelet, (struct java_positions){0}, monotonic_ns());
}

// These blobs contain other stubs. A replay reports them after those stubs, which they would then
// hide (CodeBlobCollector::collect in share/prims/jvmtiCodeBlobEvents.cpp).
static bool holds_stubs(const char *name)
{
	return strstr(name, "StubRoutines") == name || !strcmp(name, "vtable chunks") ||
	       !strcmp(name, "MethodHandles adapters");
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	struct session *session = session_of(jvmti);
	// Calls only pass through the buffer's entries, which have no names.
	if (!session || !name || size <= 0 || !strcmp(name, "InlineCacheBuffer"))
		return;
	struct java_code code = {name, start, (size_t)size};
	if (!strcmp(name, "Interpreter") &&
	    java_vm_each_codelet(&session->vm, code, write_codelet, session))
		return;
	java_dump_load(&session->dump, code, (struct java_positions){0},
	               holds_stubs(name) ? session->start_ns : monotonic_ns());
}

static void replay_methods(jvmtiEnv *jvmti, struct session *session)
{
	session->replaying_thread = gettid();
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	session->replaying_thread = 0;
	session->has_replayed = true;
}

// Methods that were compiled this early have had no event.
static void JNICALL on_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	struct session *session = session_of(jvmti);
	if (session)
		replay_methods(jvmti, session);
}

static void remove_attach_directory(const struct session *session)
{
	char dump[32];
	snprintf(dump, sizeof(dump), "jit-%d.dump", getpid());
	unlinkat(session->directory, dump, 0);
	unlinkat(session->directory, JAVA_AGENT_NAME, 0);
	rmdir(session->attach_directory);
}

static void *outlast_recorder(void *context)
{
	struct session *session = context;
	pthread_setname_np(pthread_self(), "jitscope");
	while (flock(session->directory, LOCK_SH) && errno == EINTR)
		continue;
	java_dump_close(&session->dump);
	if (session->attach_directory)
		remove_attach_directory(session);
	close(session->directory);
	return NULL;
}

static void watch_recorder(struct session *session)
{
	bool is_watched = false;
	if (flock(session->directory, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK) {
		sigset_t all, before;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		pthread_t thread;
		is_watched = !pthread_create(&thread, NULL, outlast_recorder, session);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		if (is_watched)
			pthread_detach(thread);
	}
	if (!is_watched)
		close(session->directory);
}

// Processes in different pid namespaces can have the same pid, and so want the same name.
static bool open_dump(struct session *session, const char *directory)
{
	if (java_dump_open(&session->dump, directory, !session->attach_directory))
		return true;
	char *path;
	if (errno != EEXIST || asprintf(&path, "%s/XXXXXX", directory) < 0)
		return false;
	bool is_open = mkdtemp(path) && java_dump_open(&session->dump, path, true);
	free(path);
	return is_open;
}

static struct session *session_create(const char *directory, bool is_attach)
{
	struct session *session = calloc(1, sizeof(*session));
	if (!session)
		return NULL;
	session->start_ns = monotonic_ns();
	session->seen_ids = calloc(REMEMBERED_IDS / 8, 1);
	session->attach_directory = is_attach ? strdup(directory) : NULL;
	session->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (session->seen_ids && (!is_attach || session->attach_directory) &&
	    session->directory >= 0 && open_dump(session, directory))
		return session;
	if (session->directory >= 0)
		close(session->directory);
	free(session->attach_directory);
	free(session->seen_ids);
	free(session);
	return NULL;
}

static bool subscribe(jvmtiEnv *jvmti)
{
	jvmtiCapabilities needed = {.can_generate_compiled_method_load_events = 1};
	jvmtiCapabilities wanted = {.can_get_source_file_name = 1, .can_get_line_numbers = 1};
	jvmtiEventCallbacks callbacks = {.VMInit = on_started,
	                                 .CompiledMethodLoad = on_method,
	                                 .DynamicCodeGenerated = on_stub};
	(*jvmti)->AddCapabilities(jvmti, &wanted);
	return !(*jvmti)->AddCapabilities(jvmti, &needed) &&
	       !(*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
}

enum arrival {
	ARRIVAL_OPTION, // -agentpath
	ARRIVAL_PRELOAD,
	ARRIVAL_ATTACH
};

static jvmtiEnv *create_environment(JavaVM *vm)
{
	jvmtiEnv *jvmti;
	return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) == JNI_OK ? jvmti : NULL;
}

static bool start(JavaVM *vm, jvmtiEnv *jvmti, const char *directory, enum arrival arrival)
{
	if (!jvmti)
		return false;
	bool is_attach = arrival == ARRIVAL_ATTACH;
	struct session *session =
		subscribe(jvmti)
			? session_create(directory && *directory ? directory : ".", is_attach)
			: NULL;
	if (!session) {
		(*jvmti)->DisposeEnvironment(jvmti);
		return false;
	}
	java_vm_init(&session->vm, (const void *)(*vm)->GetEnv);
	session->has_early_code = arrival != ARRIVAL_OPTION;
	(*jvmti)->SetEnvironmentLocalStorage(jvmti, session);
	watch_recorder(session);
	listen_for_code(jvmti, JVMTI_ENABLE);
	if (arrival == ARRIVAL_OPTION)
		return !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT,
		                                           NULL);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	replay_methods(jvmti, session);
	return true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	start(vm, create_environment(vm), options, ARRIVAL_OPTION);
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	return start(vm, create_environment(vm), options, ARRIVAL_ATTACH) ? JNI_OK : JNI_ERR;
}

JNIEXPORT java_start_function jitscope_java_start;

// HotSpot gives out no JVMTI environment while it is still starting.
bool jitscope_java_start(void *jni, const char *directory)
{
	JNIEnv *env = jni;
	JavaVM *vm;
	jvmtiEnv *jvmti = (*env)->GetJavaVM(env, &vm) == JNI_OK ? create_environment(vm) : NULL;
	start(vm, jvmti, directory, ARRIVAL_PRELOAD);
	return jvmti;
}
