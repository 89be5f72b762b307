#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	// A table wastes up to one huge page, which should be a small part of it.
	SMALLEST_WITH_HUGE_PAGES = 32 << 20
};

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

// Faulting in a large table 4 KiB at a time costs as much as filling it. The advice covers the
// whole block, since a mapping that it split in two could no longer grow in place.
static void *with_huge_pages(void *memory, size_t size)
{
	if (size >= SMALLEST_WITH_HUGE_PAGES) {
		size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
		madvise((char *)memory - before, before + size, MADV_HUGEPAGE);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return with_huge_pages(checked(malloc(size ? size : 1)), size);
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return with_huge_pages(checked(reallocarray(memory, count ? count : 1, size ? size : 1)),
	                       count * size);
}

void *xcalloc_resident(size_t count, size_t size)
{
	return memset(xreallocarray(NULL, count, size), 0, count * size);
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
