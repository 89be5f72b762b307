#include "fuzz/fuzzing.h"

#include "symbols/native_file.h"
#include "symbols/range_table.h"

#include <sys/mman.h>
#include <unistd.h>

static void query(struct native_file *file, size_t size)
{
	struct native_symbol symbol = {0};
	for (uint64_t offset = 0, address; offset < size; offset += 16) {
		if (!native_file_address_of(file, offset, &address) ||
		    range_holds(symbol.address, symbol.size, address) ||
		    !native_file_symbol_at(file, address, &symbol))
			continue;
		if (!range_holds(symbol.address, symbol.size, address))
			abort();
		struct code code = {0};
		demangle(symbol.raw_name, &code.arena);
		if (native_file_bytes(file, symbol.address, symbol.size))
			native_file_positions(file, symbol.address, symbol.size, &code);
		arena_deinit(&code.arena);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct native_file *file;
	error_destroy(native_file_open(&(struct native_request){.path = path, .trust_path = true},
	                               &file));
	if (file)
		query(file, size);
	native_file_destroy(file);
	close(fd);
	return 0;
}
