// known_jit SCENARIO: a JIT whose profile is known beforehand. Each function is a countdown loop
// that runs for a set CPU time, in multiples of UNIT_MS. It writes into its working directory.
#include "pace.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	UNIT_MS = 100,
	SLOT = 64,
	LOAD = 0,
	MOVE = 1
};

#if defined(__x86_64__)
// again: dec rdi; jnz again; ret
static const uint8_t countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#define MACHINE EM_X86_64
#else
// again: subs x0, x0, 1; b.ne again; ret
static const uint32_t countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#define MACHINE EM_AARCH64
#endif

struct record {
	uint32_t id, size;
	uint64_t time_ns;
	uint32_t pid, tid;
};

static FILE *dump;
static char *arena;

static uint64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void open_dump(bool buffered, bool deleted)
{
	char path[64];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (deleted)
		unlink(path);
	if (!dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		abort();
	if (!buffered)
		setvbuf(dump, NULL, _IONBF, 0);
	uint32_t header[10] = {0x4a695444, 1, sizeof(header), MACHINE, 0, (uint32_t)getpid()};
	fwrite(header, sizeof(header), 1, dump);
}

static char *place(size_t slot)
{
	char *code = memcpy(arena + slot * SLOT, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + SLOT);
	return code;
}

static void begin_record(uint32_t id, size_t size)
{
	struct record record = {id, (uint32_t)(sizeof(record) + size), now_ns(), (uint32_t)getpid(),
	                        (uint32_t)getpid()};
	fwrite(&record, sizeof(record), 1, dump);
}

static char *compile(const char *name, size_t slot, uint64_t index)
{
	char *code = place(slot);
	uint64_t fields[] = {(uintptr_t)code, (uintptr_t)code, sizeof(countdown), index};
	begin_record(LOAD, sizeof(fields) + strlen(name) + 1 + sizeof(countdown));
	fwrite(fields, sizeof(fields), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(countdown, sizeof(countdown), 1, dump);
	return code;
}

static char *move(const char *from, size_t slot, uint64_t index)
{
	char *code = place(slot);
	uint64_t fields[] = {(uintptr_t)code, (uintptr_t)from, (uintptr_t)code, sizeof(countdown),
	                     index};
	begin_record(MOVE, sizeof(fields));
	fwrite(fields, sizeof(fields), 1, dump);
	return code;
}

static void run(char *code, uint64_t units)
{
	for (int64_t end = paced_cpu_ms() + (int64_t)units * UNIT_MS; paced_cpu_ms() < end;)
		((void (*)(long))code)(1000000);
}

// first 1, second 2, first again 3; all at one address.
static void reuse(void)
{
	run(compile("first", 0, 1), 1);
	run(compile("second", 0, 2), 2);
	run(compile("first", 0, 3), 3);
}

// mover 1 + 2, and squatter 1 where it was.
static void moving(void)
{
	char *code = compile("mover", 0, 1);
	run(code, 1);
	code = move(code, 1, 1);
	run(compile("squatter", 0, 2), 1);
	run(code, 2);
}

// inherited 2 in the child, while the parent reuses its address for parent_only 1; child_only 1.
static void forking(void)
{
	char *code = compile("inherited", 0, 1);
	int child_has_run[2];
	if (pipe(child_has_run))
		abort();
	if (!fork()) {
		run(code, 1);
		close(child_has_run[1]);
		run(code, 1);
		open_dump(false, false);
		run(compile("child_only", 0, 1), 1);
		exit(0);
	}
	// The ptrace sampler knows the time of a fork only to within a scan.
	close(child_has_run[1]);
	if (read(child_has_run[0], &(char){0}, 1))
		abort();
	run(compile("parent_only", 0, 2), 1);
	wait(NULL);
}

static void *run_thread(void *code)
{
	run(code, (uint64_t)((char *)code - arena) / SLOT);
	return NULL;
}

// thread1 1, thread2 2, thread3 3.
static void threads(void)
{
	const char *names[] = {"thread1", "thread2", "thread3"};
	pthread_t started[3];
	for (size_t i = 0; i < 3; i++)
		pthread_create(&started[i], NULL, run_thread, compile(names[i], i + 1, i + 1));
	for (size_t i = 0; i < 3; i++)
		pthread_join(started[i], NULL);
}

static void write_map(const char *code)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (map) {
		fprintf(map, "%lx %zx mapped\n", (unsigned long)code, sizeof(countdown));
		fclose(map);
	}
}

// mapped 2, named only in /tmp/perf-PID.map, or not at all.
static void mapped(const char *scenario)
{
	char *code = place(0);
	if (!strcmp(scenario, "map"))
		write_map(code);
	printf("%d\n", getpid());
	run(code, 2);
	if (!strcmp(scenario, "map-at-exit"))
		write_map(code);
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	// A fixed address, so that a test can write a map beforehand.
	arena = mmap((void *)0x70000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (strstr(scenario, "map")) {
		mapped(scenario);
		return 0;
	}
	bool killed = !strcmp(scenario, "killed");
	open_dump(killed, !strcmp(scenario, "deleted"));
	if (!strcmp(scenario, "move"))
		moving();
	else if (!strcmp(scenario, "fork"))
		forking();
	else if (!strcmp(scenario, "threads"))
		threads();
	else
		reuse();
	return killed ? raise(SIGKILL) : 0;
}
