// V8 prints its traces through C's stdout (StdoutStream in src/utils/ostreams.h) and has no flag
// that moves them all. JavaScript's output goes straight to the descriptor, but a native addon may
// print through stdout too. So stdout becomes a stream of ours, which looks at who is calling.
#include "runtime/v8/preload/trace.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// musl lacks this, and would refuse to start a program over it.
#pragma weak backtrace

enum {
	MAX_FRAMES = 16
};

enum module {
	MODULE_V8,
	MODULE_OWN,
	MODULE_C,
	MODULE_CXX,
	MODULE_COUNT
};

struct code_range {
	uintptr_t inside, start, end;
};

static struct code_range ranges[MODULE_COUNT];
static char log_directory[PATH_MAX];
static pthread_key_t closes_log;
static __thread int log_fd = -1;
static __thread bool is_within_v8_line;

static int find_ranges(struct dl_phdr_info *module, size_t size, void *unused)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;
		for (struct code_range *range = ranges; range < ranges + MODULE_COUNT; range++)
			if (segment->p_type == PT_LOAD && range->inside - start < segment->p_memsz)
				*range = (struct code_range){range->inside, start,
				                             start + segment->p_memsz};
	}
	return 0;
}

static bool is_called_by_v8(void)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);
	for (int i = 0; i < count; i++) {
		uintptr_t pc = (uintptr_t)frames[i];
		enum module module = MODULE_V8;
		while (module < MODULE_COUNT &&
		       (pc < ranges[module].start || pc >= ranges[module].end))
			module++;
		if (module == MODULE_V8 || module == MODULE_COUNT)
			return module == MODULE_V8;
	}
	return false;
}

static void close_log(void *unused)
{
	close(log_fd);
	log_fd = -1;
}

// Each worker has a file of its own, so that their compilations do not mix.
static void write_log(const char *data, size_t size)
{
	if (log_fd < 0) {
		char path[PATH_MAX + 64];
		snprintf(path, sizeof(path), "%s/trace-%d-%ld.txt", log_directory, getpid(),
		         syscall(SYS_gettid));
		log_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
		pthread_setspecific(closes_log, &closes_log);
	}
	// A full disk must not trouble the program.
	(void)!write(log_fd, data, size);
}

static ssize_t write_stream(void *unused, const char *data, size_t size)
{
	int old_errno = errno;
	if (size && (is_within_v8_line || is_called_by_v8())) {
		is_within_v8_line = data[size - 1] != '\n';
		write_log(data, size);
		errno = old_errno;
		return (ssize_t)size;
	}
	size_t written = 0;
	for (ssize_t step;
	     written < size && (step = write(STDOUT_FILENO, data + written, size - written)) > 0;)
		written += (size_t)step;
	return (ssize_t)written;
}

// Maglev prints through std::cout, whose buffer has its own copy of the pointer, just after the
// members of std::streambuf. It has none yet if the C++ library is set up after us.
static void redirect_cout(FILE *from, FILE *to)
{
	enum {
		STREAMBUF_WORDS = 8
	};
	char *cout = dlsym(RTLD_DEFAULT, "_ZSt4cout");
	FILE **(*buffer_of)(void *) =
		dlsym(RTLD_DEFAULT, "_ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv");
	FILE **buffer = cout && buffer_of ? buffer_of(cout + sizeof(void *)) : NULL;
	if (buffer && buffer[STREAMBUF_WORDS] == from)
		buffer[STREAMBUF_WORDS] = to;
}

bool node_trace_divert(const char *directory, const void *v8_code)
{
#ifdef __GLIBC__
	ranges[MODULE_V8].inside = (uintptr_t)v8_code;
	ranges[MODULE_OWN].inside = (uintptr_t)write_stream;
	ranges[MODULE_C].inside = (uintptr_t)dlsym(RTLD_NEXT, "fopencookie");
	ranges[MODULE_CXX].inside = (uintptr_t)dlsym(RTLD_NEXT, "_ZSt9terminatev");
	dl_iterate_phdr(find_ranges, NULL);
	// The first backtrace loads the unwinder, which is best done before there are threads.
	void *frame;
	if (access(directory, W_OK) || !backtrace || backtrace(&frame, 1) != 1 ||
	    pthread_key_create(&closes_log, close_log))
		return false;
	FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_stream});
	if (!stream)
		return false;
	snprintf(log_directory, sizeof(log_directory), "%s", directory);
	// Unbuffered, as Node makes it anyway, so that a write comes while its caller is on the
	// stack.
	setvbuf(stream, NULL, _IONBF, 0);
	stream->_fileno = STDOUT_FILENO;
	redirect_cout(stdout, stream);
	stdout = stream;
	return true;
#else
	return false;
#endif
}

static bool starts_with_any(const char *word, const char *const *prefixes)
{
	while (*prefixes && strncmp(word, *prefixes, strlen(*prefixes)) != 0)
		prefixes++;
	return *prefixes;
}

bool node_trace_would_hide_output(const char *words, size_t size)
{
	static const char *const printing[] = {"--trace-",
	                                       "--trace_",
	                                       "--print-",
	                                       "--print_",
	                                       "-v",
	                                       "--version",
	                                       "--v8-options",
	                                       "--completion-bash",
	                                       "--turbo-stats",
	                                       "--runtime-call-stats",
	                                       "--allow-natives",
	                                       "--logfile=-",
	                                       NULL};
	// Node's own, which print on standard error.
	static const char *const harmless[] = {
		"--trace-warn", "--trace-deprec",   "--trace-uncaught", "--trace-exit",
		"--trace-sync", "--trace-tls",      "--trace-event",    "--trace-sigint",
		"--trace-env",  "--trace-promises", "--trace-require",  NULL};
	static const char *const with_value[] = {
		"-r", "-e", "-p", "-C", "--require", "--import", "--loader", "--eval", NULL};
	bool is_value = false;
	for (size_t i = strlen(words) + 1; i < size && (is_value || words[i] == '-');
	     i += strlen(words + i) + 1) {
		const char *word = words + i;
		if (starts_with_any(word, printing) && !starts_with_any(word, harmless))
			return true;
		is_value = starts_with_any(word, with_value) && !strchr(word, '=');
	}
	return false;
}
