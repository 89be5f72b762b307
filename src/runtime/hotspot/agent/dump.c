#include "runtime/hotspot/agent/dump.h"

#include "formats/jit/jitdump_inline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Above every compile id, since an index must be unique.
#define FIRST_STUB_INDEX 3000000000u

bool java_dump_open(struct java_dump *dump, const char *directory, bool announce)
{
	*dump = (struct java_dump){.lock = PTHREAD_MUTEX_INITIALIZER};
	struct jitscope_jitdump_options options = {.size = sizeof(options),
	                                           .directory = directory,
	                                           .flags = JITSCOPE_JITDUMP_KEEP_EXISTING};
	if (announce && !jitscope_jitdump_open(&options, &dump->writer))
		return true;
	if (announce && errno == EEXIST)
		return false;
	// Open it without mapping it, which also works in a directory that is mounted noexec.
	options.flags |= JITSCOPE_JITDUMP_UNANNOUNCED;
	return !jitscope_jitdump_open(&options, &dump->writer);
}

void java_dump_load(struct java_dump *dump, struct java_code code, struct java_positions positions,
                    uint64_t time_ns)
{
	uint64_t address = (uintptr_t)code.start;
	size_t table_size = sizeof(address) + positions.size;
	char *table = positions.data ? malloc(table_size) : NULL;
	if (table)
		memcpy(mempcpy(table, &address, sizeof(address)), positions.data, positions.size);
	struct jitscope_code load = {
		.size = sizeof(load),
		.name = code.name,
		.address = address,
		.code_size = code.size,
		.records = &(struct jitscope_record){JITDUMP_INLINE_TABLE, table_size, table},
		.record_count = table != NULL,
		.time_ns = time_ns,
	};
	pthread_mutex_lock(&dump->lock);
	load.code_index = code.compile_id ? code.compile_id : FIRST_STUB_INDEX + dump->stub_count++;
	jitscope_jitdump_load(dump->writer, &load, NULL);
	pthread_mutex_unlock(&dump->lock);
	free(table);
}

bool java_dump_is_open(struct java_dump *dump)
{
	pthread_mutex_lock(&dump->lock);
	bool is_open = dump->writer != NULL;
	pthread_mutex_unlock(&dump->lock);
	return is_open;
}

void java_dump_close(struct java_dump *dump)
{
	pthread_mutex_lock(&dump->lock);
	jitscope_jitdump_close(dump->writer);
	dump->writer = NULL;
	pthread_mutex_unlock(&dump->lock);
}
