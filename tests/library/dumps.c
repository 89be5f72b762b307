#include "dumps.h"

#include <limits.h>
#include <sys/stat.h>

struct jitscope_jitdump *open_dump(const char *directory)
{
	struct jitscope_jitdump_options options = {sizeof(options), .directory = directory};
	struct jitscope_jitdump *dump;
	CHECK_OK(jitscope_jitdump_open(&options, &dump));
	return dump;
}

const char *dump_path(const char *directory, pid_t pid)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/jit-%d.dump", directory, pid);
	return path;
}

uint32_t u32_at(const uint8_t *at)
{
	uint32_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

uint64_t u64_at(const uint8_t *at)
{
	uint64_t value;
	memcpy(&value, at, sizeof(value));
	return value;
}

const uint8_t *next_record(const uint8_t *record)
{
	return record + u32_at(record + 4);
}

struct dump_bytes read_dump(const char *directory, pid_t pid)
{
	FILE *file = fopen(dump_path(directory, pid), "rb");
	struct stat status;
	CHECK(file && !fstat(fileno(file), &status) && status.st_size >= FIRST_RECORD);
	CHECK_EQUAL(status.st_mode & 077, 0);
	struct dump_bytes dump = {malloc(status.st_size), status.st_size};
	CHECK(dump.data && fread(dump.data, dump.size, 1, file) == 1);
	fclose(file);

	CHECK_EQUAL(u32_at(dump.data), 0x4a695444);
	CHECK_EQUAL(u32_at(dump.data + 4), 1);
	CHECK_EQUAL(u32_at(dump.data + 8), FIRST_RECORD);
#if defined(__x86_64__)
	CHECK_EQUAL(u32_at(dump.data + 12), 62);
#elif defined(__aarch64__)
	CHECK_EQUAL(u32_at(dump.data + 12), 183);
#endif
	CHECK_EQUAL(u32_at(dump.data + 20), pid);
	CHECK_EQUAL(u64_at(dump.data + 32), 0);
	const uint8_t *end = dump.data + dump.size;
	for (const uint8_t *at = dump.data + FIRST_RECORD; at != end; at = next_record(at))
		CHECK(end - at >= 16 && u32_at(at + 4) >= 16 && u32_at(at + 4) <= end - at);
	return dump;
}

const char *record_ids(const char *directory, pid_t pid)
{
	static char text[256];
	struct dump_bytes dump = read_dump(directory, pid);
	size_t length = 0;
	*text = '\0';
	for (const uint8_t *at = dump.data + FIRST_RECORD; at != dump.data + dump.size;
	     at = next_record(at)) {
		length += snprintf(text + length, sizeof(text) - length, "%s%u", length ? " " : "",
		                   u32_at(at));
		CHECK(length < sizeof(text));
	}
	free(dump.data);
	return text;
}
