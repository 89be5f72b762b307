#include "java_dump.h"

#include "base/clock.h"
#include "formats/jitdump_inline.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_X86_64
#endif

// Above every compile id, since an index must be unique.
#define FIRST_STUB_INDEX 3000000000u

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time_ns, flags;
};

struct record_prefix {
	uint32_t id, size;
	uint64_t time_ns;
};

struct load_head {
	struct record_prefix prefix;
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct table_head {
	struct record_prefix prefix;
	uint64_t address;
};

bool java_dump_open(struct java_dump *dump, int directory, bool announce)
{
	char name[32];
	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	*dump = (struct java_dump){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.fd = openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
		.marker = MAP_FAILED};
	struct file_header header = {0x4a695444, 1,        sizeof(header), MACHINE,
	                             0,          getpid(), monotonic_ns()};
	if (dump->fd >= 0 && write(dump->fd, &header, sizeof(header)) != sizeof(header))
		java_dump_close(dump);
	if (dump->fd >= 0 && announce)
		dump->marker = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->fd, 0);
	return dump->fd >= 0;
}

static void close_locked(struct java_dump *dump)
{
	if (dump->marker != MAP_FAILED)
		munmap(dump->marker, 1);
	if (dump->fd >= 0)
		close(dump->fd);
	dump->marker = MAP_FAILED;
	dump->fd = -1;
}

void java_dump_load(struct java_dump *dump, struct java_code code, struct java_positions positions,
                    uint64_t time_ns)
{
	uint64_t address = (uintptr_t)code.start;
	size_t name_size = strlen(code.name) + 1;
	uint32_t table_size = positions.data ? sizeof(struct table_head) + positions.size : 0;
	uint32_t load_size = sizeof(struct load_head) + name_size + code.size;
	struct table_head table = {{JITDUMP_INLINE_TABLE, table_size, time_ns}, address};
	struct load_head load = {
		{0, load_size, time_ns}, getpid(), gettid(), address, address, code.size};
	struct iovec parts[] = {{&table, table_size ? sizeof(table) : 0},
	                        {positions.data, positions.size},
	                        {&load, sizeof(load)},
	                        {(void *)code.name, name_size},
	                        {(void *)code.start, code.size}};
	pthread_mutex_lock(&dump->lock);
	load.index = code.compile_id ? code.compile_id : FIRST_STUB_INDEX + dump->stub_count++;
	if (dump->fd >= 0 && writev(dump->fd, parts, sizeof(parts) / sizeof(*parts)) !=
	                             (ssize_t)table_size + load_size)
		close_locked(dump);
	pthread_mutex_unlock(&dump->lock);
}

bool java_dump_is_open(struct java_dump *dump)
{
	pthread_mutex_lock(&dump->lock);
	bool is_open = dump->fd >= 0;
	pthread_mutex_unlock(&dump->lock);
	return is_open;
}

void java_dump_close(struct java_dump *dump)
{
	pthread_mutex_lock(&dump->lock);
	close_locked(dump);
	pthread_mutex_unlock(&dump->lock);
}
