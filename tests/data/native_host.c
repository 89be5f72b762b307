// Runs native code whose file or mapping does not stay put. Built by
// cli/ingest/native_names.test.js.
//
// With -DLIBRARY=NAME it is a library that spins in the function NAME. Otherwise its arguments are
// steps to take in order.
#define _GNU_SOURCE
#include "../programs/pace.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

// Uses a quarter of a second of CPU time, nearly all of it in the function that it stands in.
#define SPIN() \
	for (int64_t end = paced_cpu_ms() + 250; paced_cpu_ms() < end;) \
		for (volatile int i = 0; i < 1000000; i++)

#ifdef LIBRARY
#define NAME LIBRARY
#else
#define NAME in_program
#endif

enum {
	TEXT_SIZE = 1 << 16
};

// The padding gives it pages of its own, which can be moved while the rest runs.
__attribute__((noinline, aligned(TEXT_SIZE))) void NAME(void)
{
	SPIN();
	__asm__ volatile(".rept 0x8000; nop; nop; .endr");
}

#ifdef LIBRARY
void (*const entry)(void) = NAME;
#else
static void *library;
static void (*spin)(void) = in_program;

static void check(int works, const char *step)
{
	if (works)
		return;
	perror(step);
	exit(1);
}

static void load(const char *path)
{
	library = dlopen(path, RTLD_NOW);
	check(library != NULL, "dlopen");
	spin = *(void (**)(void))dlsym(library, "entry");
}

// Loads it with no moment at which a recorder could open it by name.
static void load_nameless(int fd, int keeps_descriptor)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	load(path);
	if (!keeps_descriptor)
		close(fd);
}

static int copy(const char *from, int to)
{
	check(sendfile(to, open(from, O_RDONLY), NULL, 1 << 24) > 0, from);
	return to;
}

static void move_to_anonymous_pages(void)
{
	static char saved[TEXT_SIZE];
	void *text = (void *)spin;
	memcpy(saved, text, TEXT_SIZE);
	check(mmap(text, TEXT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
	           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == text,
	      "mmap");
	memcpy(text, saved, TEXT_SIZE);
	check(!mprotect(text, TEXT_SIZE, PROT_READ | PROT_EXEC), "mprotect");
}

static void *take_steps(void *steps)
{
	pthread_t thread;
	for (char **step = steps; *step; step++) {
		if (!strcmp(*step, "spin")) {
			spin();
		} else if (!strcmp(*step, "load")) {
			load(*++step);
		} else if (!strcmp(*step, "load-unlinked")) {
			int fd = open(*++step, O_RDONLY);
			check(!unlink(*step), *step);
			load_nameless(fd, 0);
		} else if (!strcmp(*step, "load-memfd")) {
			load_nameless(copy(*++step, memfd_create("library", 0)), 1);
		} else if (!strcmp(*step, "unload")) {
			dlclose(library);
		} else if (!strcmp(*step, "rename")) {
			check(!rename(step[1], step[2]), "rename");
			step += 2;
		} else if (!strcmp(*step, "overwrite")) {
			close(copy(step[1], open(step[2], O_WRONLY | O_TRUNC)));
			step += 2;
		} else if (!strcmp(*step, "move")) {
			move_to_anonymous_pages();
		} else if (!strcmp(*step, "end-main-thread")) {
			pthread_create(&thread, NULL, take_steps, step + 1);
			pthread_exit(NULL);
		} else if (!strcmp(*step, "spin-until-killed")) {
			printf("ready %d\n", getpid());
			fflush(stdout);
			for (int i = 0; i < 400; i++)
				spin();
		}
	}
	exit(0);
}

int main(int count, char **arguments)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	take_steps(arguments + 1);
}
#endif
