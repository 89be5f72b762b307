// Spends its CPU time in one function and takes its page faults in two others, three to one.
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGES = 4096,
	ROUNDS = 10,
	CLOCKS_PER_ROUND = CLOCKS_PER_SEC / 25
};

__attribute__((noinline)) static void touch_most(volatile char *pages, long page_size)
{
	for (long i = 0; i < PAGES; i++)
		if (i % 4)
			pages[i * page_size] = 1;
}

__attribute__((noinline)) static void touch_rest(volatile char *pages, long page_size)
{
	for (long i = 0; i < PAGES; i += 4)
		pages[i * page_size] = 2;
}

__attribute__((noinline)) static void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_ROUND; clock() < end;)
		for (volatile int i = 0; i < 500000; i++)
			continue;
}

int main(void)
{
	long page_size = sysconf(_SC_PAGESIZE);
	size_t size = (size_t)(PAGES * page_size);
	for (int round = 0; round < ROUNDS; round++) {
		char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		                   -1, 0);
		if (pages == MAP_FAILED) {
			perror("mmap");
			return 1;
		}
		madvise(pages, size, MADV_NOHUGEPAGE);
		touch_most(pages, page_size);
		touch_rest(pages, page_size);
		munmap(pages, size);
		work();
	}
	return 0;
}
