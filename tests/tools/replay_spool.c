// Saves a finished spool twice: read at once, and read in rounds while a copy of it grows as it did
// when it was recorded. Both profiles are also described as text in which no number depends on the
// order of reading, so the two texts should have the same lines.
//
//	replay_spool SPOOL DIRECTORY ROUNDS
#include "base/clock.h"
#include "base/file/output_file.h"
#include "base/text.h"
#include "formats/jit/jitdump.h"
#include "formats/perf/spool.h"
#include "ingest/spool/reader.h"
#include "store/detail_stash.h"
#include "store/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	SPOOL_HEADER_SIZE = 16,
	SAMPLE_TIME_AT = 24, // After the header, the address, the pid and the tid.
};

#define LAG_NS (300 * NS_PER_MS)

struct copy {
	struct input_file original;
	struct jitdump dump; // Empty for other files.
	size_t size;
	int fd;
};

typedef VEC(struct copy) copy_list;

static void check(struct error *err)
{
	if (!err)
		return;
	fprintf(stderr, "%s\n", error_message(err));
	error_destroy(err);
	_exit(1);
}

static void begin_copy(const char *from, const char *to, const char *name, copy_list *copies)
{
	AUTO_FREE char *source = xasprintf("%s/%s", from, name),
		       *path = xasprintf("%s/%s", to, name);
	struct copy copy = {.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600)};
	check(input_file_init_regular(&copy.original, source));
	if (jitdump_recognise(copy.original.data, copy.original.size))
		check(jitdump_init(&copy.dump, &copy.original));
	vec_push(copies, copy);
}

static void grow(struct copy *copy, size_t size)
{
	if (size > copy->size &&
	    !write_all(copy->fd, copy->original.data + copy->size, size - copy->size))
		check(error_errno("%s: cannot copy it", copy->original.name));
	copy->size = MAX_OF(copy->size, size);
}

static uint64_t latest_sample_ns(const struct copy *spool)
{
	uint64_t latest_ns = 0, time_ns;
	struct perf_event_header header;
	for (size_t at = SPOOL_HEADER_SIZE; at + SAMPLE_TIME_AT + sizeof(time_ns) <= spool->size;
	     at += header.size) {
		memcpy(&header, spool->original.data + at, sizeof(header));
		memcpy(&time_ns, spool->original.data + at + SAMPLE_TIME_AT, sizeof(time_ns));
		if (header.type == PERF_RECORD_SAMPLE)
			latest_ns = MAX_OF(latest_ns, time_ns);
	}
	return latest_ns;
}

// Stops within the first record from after that time.
static void grow_dump(struct copy *copy, uint64_t time_ns)
{
	vec_each(entry, &copy->dump.entries) {
		if (entry->symbol && entry->time > time_ns) {
			grow(copy, (size_t)((const uint8_t *)entry->symbol - copy->original.data));
			return;
		}
	}
	grow(copy, copy->dump.entries_end);
}

static void print_function(FILE *out, struct profile *profile, const struct compilation *row)
{
	const struct function_name *name = &profile_function(profile, row->function)->id;
	fprintf(out, "%s|%s|%s|%s|%u|%" PRIx64 "|%" PRIu64 " ", name->name, name->signature ?: "",
	        name->module ?: "", name->position ?: "", row->pid, row->address, row->load_ns);
}

PRINTF_LIKE(4, 5)
static void print_line(FILE *out, struct profile *profile, uint32_t id, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	print_function(out, profile, profile_compilation(profile, id));
	fprintf(out, "%s\n", text);
}

static void print_code(FILE *out, struct profile *profile, uint32_t id)
{
	const struct code *code = profile_code(profile, id);
	const struct compilation *row = profile_compilation(profile, id);
	print_line(out, profile, id, "bytes %" PRIx64 " from %d, %u patched, %d; %s",
	           code->bytes ? hash_bytes(code->bytes, row->size) : 0, code->source,
	           code->patched_bytes, code->changed_while_sampled, code->why_no_bytes ?: "");
	print_line(out, profile, id,
	           "%zu positions, %zu checksums, %zu cases, %zu constants, %zu cold jumps, %zu "
	           "aliases, %zu roles",
	           code->position_count, code->source_checksum_count, code->case_count,
	           code->constant_count, code->cold_jump_count, code->alias_count,
	           code->role_count);
	for (size_t i = 0; i < code->target_count; i++)
		print_line(out, profile, id, "target %x %s%s", code->targets[i].offset,
		           code->targets[i].name, code->targets[i].signature ?: "");
	for (size_t i = 0; i < code->reference_count; i++)
		print_line(out, profile, id, "reference %x %s", code->references[i].offset,
		           code->references[i].name);
	for (size_t i = 0; i < code->hit_count; i++)
		print_line(out, profile, id, "hit %x %" PRId64, code->hits[i].offset,
		           code->hits[i].samples);
	for (size_t i = 0; i < code->callee_count; i++)
		print_line(out, profile, id, "callee %x %" PRId64 " %s", code->callees[i].offset,
		           code->callees[i].samples,
		           profile_compilation(profile, code->callees[i].callee)->symbol);
	profile_forget_code(profile, id);
}

static void describe(const char *path)
{
	AUTO_PROFILE struct profile *profile = NULL;
	check(profile_open(path, &(struct open_options){0}, &profile));
	AUTO_FREE char *text_path = xasprintf("%s.txt", path);
	FILE *out = fopen(text_path, "w");
	if (!out)
		check(error_errno("%s", text_path));
	fprintf(out,
	        "%" PRId64 " samples, %" PRId64 " lost, %zu frames, %zu warnings, %zu settings\n",
	        profile->samples, profile->lost, profile_frames(profile)->count,
	        profile->warnings.count, profile->settings.count);
	vec_each(thread, &profile->threads)
		fprintf(out, "thread %u %s %" PRId64 "\n", thread->tid, thread->name ?: "",
		        thread->samples);
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *row = profile_compilation(profile, id);
		print_line(out, profile, id,
		           "%s, level %u: %" PRId64 " of %" PRId64 " samples, until %" PRIu64,
		           row->symbol, row->level, row->samples, row->total_samples, row->end_ns);
		print_code(out, profile, id);
	}
	check(profile_check(profile));
	fclose(out);
}

static void save(struct spool_reader *reader, struct detail_stash *stash, const char *directory,
                 const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
	AUTO_PROFILE struct profile *profile = NULL;
	check(spool_reader_finish(reader, stash, &profile));
	check(store_save_stashed(profile, path, stash));
	spool_reader_destroy(reader);
	detail_stash_destroy(stash);
	describe(path);
}

int main(int argc, char **argv)
{
	DIR *listing = argc == 4 ? opendir(argv[1]) : NULL;
	if (!listing)
		return 2;
	const char *directory = argv[2];
	AUTO_VEC copy_list copies = {0};
	begin_copy(argv[1], directory, SPOOL_DATA_NAME, &copies);
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (ends_with(entry->d_name, ".dump") || ends_with(entry->d_name, ".map"))
			begin_copy(argv[1], directory, entry->d_name, &copies);
	closedir(listing);

	const struct open_options options = {.is_own_recording = true};
	struct spool_reader *reader = spool_reader_create(directory, &options);
	struct detail_stash *stash = detail_stash_create(directory);
	size_t rounds = strtoul(argv[3], NULL, 10);
	for (size_t round = 1; round <= rounds; round++) {
		grow(copies.items, copies.items->original.size * round / rounds - 1);
		uint64_t now_ns = latest_sample_ns(copies.items);
		vec_each(copy, &copies)
			grow_dump(copy, now_ns);
		check(spool_reader_advance(reader, LAG_NS));
		while (spool_reader_work(reader, stash))
			continue;
	}
	vec_each(copy, &copies) {
		grow(copy, copy->original.size);
		close(copy->fd);
		jitdump_deinit(&copy->dump);
		input_file_deinit(&copy->original);
	}
	save(reader, stash, directory, "in-rounds.profile");
	save(spool_reader_create(directory, &options), detail_stash_create(directory), directory,
	     "at-once.profile");
	return 0;
}
