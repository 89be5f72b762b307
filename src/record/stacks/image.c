#include "record/stacks/image.h"

#include "base/clock.h"
#include "model/names/mapping_path.h"
#include "model/stack_marks.h"
#include "record/inspect/replay.h"
#include "record/inspect/target_source.h"
#include "symbols/native_file.h"

#define RELISTING_NS (20 * NS_PER_MS)

enum {
	// Code that nothing describes can change unseen, so its rules last for 2^26 ns, or 67 ms.
	UNNAMED_LIFE_BITS = 26,
	MAX_INTERPRETED_TEXT = 8192,
	FOUND_BITS = 9,
};

// Consecutive stacks share most of their frames.
struct found_code {
	uint64_t address, version;
	struct unwind_code code;
};

// The first mapping that ends after the address.
static size_t first_mapping_after(const struct image *image, uint64_t address)
{
	size_t low = 0, high = image->mappings.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (image->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool image_would_replace_file(const struct image *image, struct image_mapping mapping)
{
	for (size_t i = first_mapping_after(image, mapping.start);
	     i < image->mappings.count && image->mappings.items[i].start < mapping.end; i++)
		if (image->mappings.items[i].file != NO_ID)
			return true;
	return false;
}

void image_map(struct image *image, struct image_mapping mapping)
{
	size_t count = image->mappings.count, first = first_mapping_after(image, mapping.start);
	size_t end = first, added = 0;
	vec_reserve(&image->mappings, count + 2);
	struct image_mapping *all = image->mappings.items, pieces[3];
	while (end < count && all[end].start < mapping.end)
		end++;
	if (end > first && all[first].start < mapping.start) {
		pieces[added] = all[first];
		pieces[added++].end = mapping.start;
	}
	pieces[added++] = mapping;
	if (end > first && all[end - 1].end > mapping.end) {
		pieces[added] = all[end - 1];
		pieces[added].file_offset += mapping.end - pieces[added].start;
		pieces[added++].start = mapping.end;
	}
	memmove(all + first + added, all + end, (count - end) * sizeof(*all));
	memcpy(all + first, pieces, added * sizeof(*all));
	image->mappings.count = count + added - (end - first);
	image->version = ++image->sources->last_version;
}

static struct image *image_of(struct unwind_process *process)
{
	return (struct image *)process;
}

static struct native_file *file_of(struct image_sources *sources, uint32_t file)
{
	if (file != IMAGE_VDSO)
		return file == NO_ID ? NULL : mapped_files_native(sources->mapped_files, file);
	if (!sources->vdso)
		sources->vdso = native_file_open_vdso();
	return sources->vdso;
}

static const struct image_mapping *find_mapping(const struct image *image, uint64_t address)
{
	size_t at = first_mapping_after(image, address);
	return at < image->mappings.count && image->mappings.items[at].start <= address
	               ? &image->mappings.items[at]
	               : NULL;
}

static void add_jit_mapping(const struct proc_mapping *listed, void *context)
{
	struct image_mapping mapping = {listed->start, listed->end, listed->file_offset, NO_ID};
	if ((mapping_is_anonymous(listed->path) || mapping_is_precompiled(listed->path)) &&
	    !image_would_replace_file(context, mapping))
		image_map(context, mapping);
}

// The ptrace sampler reports a mapping late unless a sample lands in it, and a JIT makes many that
// at first hold only callers.
static const struct image_mapping *find_new_mapping(struct image *image, uint64_t address)
{
	uint64_t now = monotonic_ns();
	if (!image->code || image->listed_ns > image->time_ns ||
	    now < image->listed_ns + RELISTING_NS)
		return NULL;
	image->listed_ns = now;
	proc_each_mapping(image->pid, add_jit_mapping, image);
	return find_mapping(image, address);
}

static bool look_up_code(struct image *image, uint64_t address, struct unwind_code *out)
{
	const struct image_mapping *mapping =
		find_mapping(image, address) ?: find_new_mapping(image, address);
	if (!mapping)
		return false;
	struct native_file *file = file_of(image->sources, mapping->file);
	if (file && native_file_address_of(file, address - mapping->start + mapping->file_offset,
	                                   &out->file_address))
		out->file = file;
	const struct mapped_code *code = image->code ? code_map_find(image->code, address) : NULL;
	if (code) {
		out->symbol = code->symbol;
		out->start = code->address;
		out->size = code->size;
		out->identity = hash_mix((uint64_t)image->serial << 32 | code->id, code->address);
	} else if (out->file) {
		out->identity = hash_mix((uintptr_t)file, out->file_address);
	} else {
		image->has_unnamed_code = true;
		out->identity =
			hash_mix(~(uint64_t)image->serial, image->time_ns >> UNNAMED_LIFE_BITS);
	}
	return true;
}

static bool find_code(struct unwind_process *process, uint64_t address, struct unwind_code *out)
{
	struct image *image = image_of(process);
	struct found_code *found =
		&image->sources->found[hash_mix(0, address) >> (64 - FOUND_BITS)];
	if (found->address == address && found->version == image->version) {
		*out = found->code;
		return true;
	}
	if (!look_up_code(image, address, out))
		return false;
	if (out->symbol || out->file)
		*found = (struct found_code){address, image->version, *out};
	return true;
}

// A process's last samples are unwound after it has ended. Its jitdump still has the code then.
static size_t read_code(struct unwind_process *process, uint64_t address, uint8_t *out, size_t size)
{
	const struct image *image = image_of(process);
	size_t got = proc_read_memory(image->pid, address, out, size);
	return got || !image->code ? got : code_map_read(image->code, address, out, size);
}

static struct frame_process for_runtime(struct unwind_process *process, size_t runtime_index)
{
	struct image *image = image_of(process);
	if ((image->code || image->has_unnamed_code) && !image->has_access) {
		image->has_access = true;
		if (process_access_open(&image->access, image->pid))
			image->target = live_target_create(&image->access);
	}
	return (struct frame_process){image->target, &image->runtime_states.items[runtime_index]};
}

static uint64_t find_bytecode(const struct image *image, const struct interpreted_method *method)
{
	uint64_t address = method->code_address + method->offset;
	const struct mapped_code *code = image->code ? code_map_find(image->code, address) : NULL;
	return code && code->address - method->code_address <= MAX_BYTECODE_HEADER ? address : 0;
}

static uint64_t mark_interpreted(struct unwind_process *process,
                                 const struct interpreted_method *method)
{
	struct image *image = image_of(process);
	if (method->code_address)
		return find_bytecode(image, method);
	struct string_map *marks = &image->sources->mark_by_line;
	struct spool_interpreted line = {(uint32_t)image->pid, method->line};
	AUTO_BUFFER struct buffer record = {0};
	buffer_append(&record, &line, sizeof(line));
	buffer_append(&record, method->symbol, strlen(method->symbol) + 1);
	buffer_puts(&record, method->file ?: "");
	if (record.size > MAX_INTERPRETED_TEXT)
		return 0;
	uint32_t *number = string_map_slot(marks, record.data, record.size);
	if (*number == NO_ID) {
		*number = image->sources->mark_count++;
		struct buffer *out = &image->sources->spool->pending;
		size_t start = record_begin(out, SPOOL_INTERPRETED, 0);
		buffer_append(out, record.data, record.size + 1);
		record_end(out, start);
	}
	return interpreted_mark(*number);
}

struct image *image_create(struct image_sources *sources, pid_t pid, const struct image *parent)
{
	struct image *image = xmalloc(sizeof(*image));
	*image = (struct image){.process = {find_code, read_code, for_runtime, mark_interpreted},
	                        .sources = sources,
	                        .pid = pid,
	                        .serial = sources->image_count++,
	                        .version = ++sources->last_version};
	if (!sources->found)
		sources->found = xcalloc(1 << FOUND_BITS, sizeof(*sources->found));
	for (size_t i = 0; parent && i < parent->mappings.count; i++)
		vec_push(&image->mappings, parent->mappings.items[i]);
	for (size_t i = 0; all_runtimes[i]; i++)
		vec_push(&image->runtime_states, NULL);
	return image;
}

struct unwind_process *image_at(struct image *image, uint64_t batch, uint64_t time_ns)
{
	if (image->batch != batch) {
		image->batch = batch;
		jit_copies_update_code(image->sources->jit_copies, image->pid);
		// All that a sample needs was there before its batch began.
		if (image->target)
			target_begin_inspection(image->target);
	}
	image->code = jit_copies_code(image->sources->jit_copies, image->pid);
	size_t code_count = image->code ? image->code->entries.count : 0;
	if (code_count != image->code_count)
		image->version = ++image->sources->last_version;
	image->code_count = code_count;
	image->time_ns = time_ns;
	return &image->process;
}

void image_destroy(struct image *image)
{
	for (size_t i = 0; i < image->runtime_states.count; i++)
		if (image->runtime_states.items[i])
			all_runtimes[i]->frames->forget(image->runtime_states.items[i]);
	target_destroy(image->target);
	if (image->has_access)
		process_access_close(&image->access);
	vec_deinit(&image->runtime_states);
	vec_deinit(&image->mappings);
	free(image);
}

void image_sources_deinit(struct image_sources *sources)
{
	native_file_destroy(sources->vdso);
	free(sources->found);
	string_map_deinit(&sources->mark_by_line);
}
