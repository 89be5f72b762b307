#include "base/alloc.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	LARGE_BLOCK = 64 << 10,
	HUGE_PAGE = 2 << 20,
};

// Where the heap ended when huge pages were asked for, or NULL.
static char *_Atomic huge_heap_start;

void exit_out_of_memory(void)
{
	fputs("jitscope: out of memory\n", stderr);
	exit(2);
}

static void *checked(void *memory)
{
	if (!memory)
		exit_out_of_memory();
	return memory;
}

void alloc_prefer_huge_pages(void)
{
	if (huge_heap_start)
		return;
	// The kernel uses a huge page only where the heap already reaches past its end.
	mallopt(M_TOP_PAD, 2 * HUGE_PAGE);
	mallopt(M_TRIM_THRESHOLD, 4 * HUGE_PAGE);
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
	huge_heap_start = sbrk(0);
}

static void advise_huge(char *start, const char *end)
{
	start -= (uintptr_t)start % (uintptr_t)getpagesize();
	if (start < end)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}

static void *checked_block(char *memory, size_t size)
{
	checked(memory);
	if (size < LARGE_BLOCK || !huge_heap_start)
		return memory;
	advise_huge(huge_heap_start, sbrk(0));
	if (size >= HUGE_PAGE)
		advise_huge(memory, memory + malloc_usable_size(memory));
	return memory;
}

void *xmalloc(size_t size)
{
	return checked_block(malloc(size ? size : 1), size);
}

void *xcalloc(size_t count, size_t size)
{
	return checked_block(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return checked_block(reallocarray(memory, count ? count : 1, size ? size : 1),
	                     count * size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;
	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}
