// Asks a running JVM about its generated code. See share/code/codeBlob.hpp.
#include "base/text.h"
#include "runtime/hotspot/frames/frames.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/vm/code_cache.h"

enum {
	MAX_CODELET_NAME = 160,
	MAX_INTERPRETER_SIZE = 4 << 20,
};

struct jvm_frames *jvm_frames_of(const struct frame_process *process, const struct frame_site *site)
{
	if (!process->target)
		return NULL;
	struct jvm_frames *jvm = *process->state;
	// A process that had no JVM at first may load one later, so look again at its first Java
	// frame.
	if (jvm && !jvm->vm.fields.count && site->owner == &hotspot_runtime) {
		jvm_frames_destroy(jvm);
		jvm = NULL;
	}
	if (!jvm) {
		*process->state = jvm = xcalloc(1, sizeof(*jvm));
		jvm->is_described = vm_init(&jvm->vm, process->target);
	}
	return jvm->is_described ? jvm : NULL;
}

static const char *blob_name(struct jvm_frames *jvm, uint64_t blob)
{
	CLEANUP(arena_deinit) struct arena scratch = {0};
	const char *name = vm_blob_name(&jvm->vm, blob, &scratch);
	if (!name)
		return NULL;
	uint32_t *index = string_map_slot(&jvm->name_by_text, name, strlen(name));
	if (*index == NO_ID) {
		*index = (uint32_t)jvm->names.count;
		vec_push(&jvm->names, arena_strdup(&jvm->arena, name));
	}
	return jvm->names.items[*index];
}

// See share/code/nmethod.hpp. The fields are addresses from JDK 9 to 22, and otherwise offsets.
static void read_deopt_handlers(const struct vm *vm, uint64_t blob, struct code_blob *out)
{
	static const char *const fields[2][3] = {
		{"CompiledMethod::_deopt_handler_begin", "nmethod::_deopt_handler_offset",
	         "nmethod::_deoptimize_offset"},
		{"CompiledMethod::_deopt_mh_handler_begin", "nmethod::_deopt_mh_handler_offset",
	         "nmethod::_deoptimize_mh_offset"}};
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		int32_t offset = vm_int(vm, blob, fields[i][1]) ?: vm_int(vm, blob, fields[i][2]);
		out->deopt_handlers[i] =
			vm_pointer(vm, blob, fields[i][0]) ?: blob + (uint32_t)offset;
	}
	out->true_pc_offset = vm_int(vm, blob, "nmethod::_orig_pc_offset");
}

static bool read_blob(struct jvm_frames *jvm, const struct frame_site *site, struct code_blob *out)
{
	struct vm *vm = &jvm->vm;
	uint64_t blob = vm_find_blob(vm, site->pc - !site->is_interrupted);
	if (!blob)
		return false;
	*out = (struct code_blob){
		.symbol = site->symbol,
		.name = blob_name(jvm, blob),
		.code = vm_blob_code(vm, blob),
		.code_end = vm_pointer(vm, blob, "CodeBlob::_code_end")
	                            ?: blob + (uint32_t)vm_int(vm, blob, "CodeBlob::_data_offset"),
		.frame_size = (int64_t)vm_int(vm, blob, "CodeBlob::_frame_size") * STACK_WORD};
	if (out->name && ends_with(out->name, "nmethod"))
		read_deopt_handlers(vm, blob, out);
	return out->name;
}

bool jvm_frames_blob(struct jvm_frames *jvm, const struct frame_site *site, struct code_blob *out)
{
	uint32_t index = id_map_get(&jvm->blob_by_code, site->code.address);
	// Each announcement of code has its own copy of the symbol. So if the pointers are equal,
	// the address has not been reused since the blob was read.
	bool is_announced = site->owner == &hotspot_runtime;
	if (is_announced && index != NO_ID && jvm->blobs.items[index].symbol == site->symbol) {
		*out = jvm->blobs.items[index];
		return true;
	}
	if (!read_blob(jvm, site, out))
		return false;
	if (is_announced) {
		*id_map_slot(&jvm->blob_by_code, site->code.address) = (uint32_t)jvm->blobs.count;
		vec_push(&jvm->blobs, *out);
	}
	return true;
}

// See share/code/stubs.hpp. JDK 11 and older do not export the alignment; these are its defaults.
static void read_codelets(struct jvm_frames *jvm)
{
	const struct vm *vm = &jvm->vm;
	uint64_t alignment = vm_flag(vm, "CodeEntryAlignment", sizeof(int32_t))
	                             ?: target_arch(vm->target) == ARCH_X86_64 ? 32
	                                                                       : 64;
	uint64_t queue = vm_static(vm, "AbstractInterpreter::_code", sizeof(uint64_t));
	uint64_t at = vm_pointer(vm, queue, "StubQueue::_stub_buffer");
	uint64_t end = at + (uint32_t)vm_int(vm, queue, "StubQueue::_queue_end");
	int64_t header = vm_size(vm, "InterpreterCodelet");
	for (int32_t size; at < end && header > 0; at += (uint64_t)size) {
		char name[MAX_CODELET_NAME];
		size = vm_int(vm, at, "InterpreterCodelet::_size");
		uint64_t text = vm_pointer(vm, at, "InterpreterCodelet::_description");
		if (size < header || !target_text(vm->target, text, name, sizeof(name)))
			return;
		uint64_t start = (at + (uint64_t)header + alignment - 1) / alignment * alignment;
		vec_push(&jvm->codelets,
		         (struct codelet){arena_printf(&jvm->arena, "Interpreter: %s", name), start,
		                          at + (uint64_t)size});
	}
}

static void name_site(struct frame_site *site, const char *symbol, uint64_t start, uint64_t end)
{
	if (site->pc < start || site->pc > end)
		return;
	site->symbol = symbol;
	site->code.address = start;
	site->code.size = end - start;
}

// Our agent starts only once the JVM has, and its announcements can be late.
void jvm_frames_refine_site(const struct frame_process *process, struct frame_site *site)
{
	bool is_whole_interpreter =
		same_text(site->symbol, "Interpreter") && site->code.size > MAX_CODELET_SIZE;
	struct jvm_frames *jvm =
		!site->symbol || is_whole_interpreter ? jvm_frames_of(process, site) : NULL;
	struct code_blob blob;
	if (!jvm || !read_blob(jvm, site, &blob))
		return;
	if (!is_interpreter_name(blob.name)) {
		// These hold many stubs, whose entries are unknown.
		if (!starts_with(blob.name, "StubRoutines") &&
		    !starts_with(blob.name, "MethodHandles"))
			name_site(site, blob.name, blob.code, blob.code_end);
		return;
	}
	if (!jvm->codelets.count)
		read_codelets(jvm);
	vec_each(codelet, &jvm->codelets)
		if (site->pc - !site->is_interrupted < codelet->end) {
			name_site(site, codelet->symbol, codelet->start, codelet->end);
			return;
		}
}

struct frame_site jvm_frames_in_interpreter(struct jvm_frames *jvm, const struct frame_site *site)
{
	const struct vm *vm = &jvm->vm;
	struct code_span *all = &jvm->interpreter;
	if (!all->bytes) {
		uint64_t queue = vm_static(vm, "AbstractInterpreter::_code", sizeof(uint64_t));
		uint64_t start = vm_pointer(vm, queue, "StubQueue::_stub_buffer");
		size_t size = MIN_OF((uint32_t)vm_int(vm, queue, "StubQueue::_queue_end"),
		                     MAX_INTERPRETER_SIZE);
		uint8_t *bytes = size ? arena_new(&jvm->arena, uint8_t, size) : NULL;
		if (bytes && vm_bytes(vm, start, bytes, size))
			*all = (struct code_span){site->code.arch, bytes, size, start};
	}
	struct frame_site result = *site;
	uint64_t offset = site->code.address - all->address;
	if (offset < all->size && site->code.size <= all->size - offset)
		result.code.bytes = all->bytes + offset;
	return result;
}

void jvm_frames_destroy(void *state)
{
	struct jvm_frames *jvm = state;
	vm_deinit(&jvm->vm);
	vec_deinit(&jvm->codelets);
	string_map_deinit(&jvm->name_by_text);
	vec_deinit(&jvm->names);
	id_map_deinit(&jvm->blob_by_code);
	vec_deinit(&jvm->blobs);
	id_map_deinit(&jvm->phase_by_pc);
	id_map_deinit(&jvm->method_by_address);
	vec_deinit(&jvm->methods);
	arena_deinit(&jvm->arena);
	free(jvm);
}
