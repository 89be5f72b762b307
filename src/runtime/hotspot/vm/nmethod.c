// The order of an nmethod's sections, and the coding of relocations and scopes, are not in the
// JVM's tables. They come from share/code/{codeBlob,nmethod,relocInfo,scopeDesc}.hpp, and are
// used only for the versions on which they were checked.
#include "runtime/hotspot/vm/nmethod.h"

#include "runtime/hotspot/vm/code_cache.h"

enum {
	MAX_SECTION_SIZE = 1 << 24,
	DATA_PREFIX = 15, // The relocation type that holds the next one's data.
	ARM64_INSN_SIZE = 4,
};

struct span {
	uint64_t start, end;
};

struct sections {
	uint64_t content; // Relocations count from here: constants come before the code.
	struct span relocations, oops, metadata, scopes, pcs, implicit_checks;
};

static uint64_t past(const struct vm *vm, uint64_t base, uint64_t blob, const char *field,
                     size_t size)
{
	return base + vm_read(vm, blob, field, size);
}

// Until JDK 22 all sections lie in the blob.
static struct sections inline_sections(const struct vm *vm, uint64_t blob)
{
	// The bounds of the relocations follow _data_end in CodeBlob.
	uint64_t bounds = blob + (uint64_t)vm_offset(vm, "CodeBlob::_data_end") + 8;
	uint64_t metadata = past(vm, blob, blob, "nmethod::_metadata_offset", 4);
	uint64_t scopes = vm_pointer(vm, blob, "CompiledMethod::_scopes_data_begin");
	uint64_t pcs = past(vm, blob, blob, "nmethod::_scopes_pcs_offset", 4);
	return (struct sections){
		.content = vm_pointer(vm, blob, "CodeBlob::_content_begin"),
		.relocations = {past(vm, blob, blob, "CodeBlob::_header_size", 4),
	                        target_number(vm->target, bounds + 8, 8)},
		.oops = {past(vm, blob, blob, "nmethod::_oops_offset", 4), metadata},
		.metadata = {metadata, scopes},
		.scopes = {scopes, pcs},
		.pcs = {pcs, past(vm, blob, blob, "nmethod::_dependencies_offset", 4)},
		.implicit_checks = {past(vm, blob, blob, "nmethod::_nul_chk_table_offset", 4),
	                            past(vm, blob, blob, "nmethod::_nmethod_end_offset", 4)},
	};
}

// In JDK 25 only the oops lie in the blob. The other sections are in two blocks of the C heap.
static struct sections separate_sections(const struct vm *vm, uint64_t blob)
{
	uint64_t changing = vm_pointer(vm, blob, "CodeBlob::_mutable_data");
	uint64_t fixed = vm_pointer(vm, blob, "nmethod::_immutable_data");
	uint64_t metadata = past(vm, changing, blob, "CodeBlob::_relocation_size", 4);
	uint64_t scopes = past(vm, fixed, blob, "nmethod::_scopes_data_offset", 4);
	return (struct sections){
		.content = past(vm, blob, blob, "CodeBlob::_content_offset", 4),
		.relocations = {changing, metadata},
		.oops = {past(vm, blob, blob, "CodeBlob::_data_offset", 4),
	                 past(vm, blob, blob, "CodeBlob::_size", 4)},
		.metadata = {metadata, past(vm, changing, blob, "CodeBlob::_mutable_data_size", 4)},
		.scopes = {scopes, past(vm, fixed, blob, "nmethod::_immutable_data_size", 4)},
		.pcs = {past(vm, fixed, blob, "nmethod::_scopes_pcs_offset", 4), scopes},
		.implicit_checks = {past(vm, fixed, blob, "nmethod::_nul_chk_table_offset", 2),
	                            past(vm, fixed, blob, "nmethod::_handler_table_offset", 2)},
	};
}

// The cursor has overrun if the section cannot be read.
static struct cursor read_section(const struct vm *vm, struct span span, struct arena *arena)
{
	uint64_t size = span.end - span.start;
	if (size > MAX_SECTION_SIZE)
		return (struct cursor){.overrun = true};
	uint8_t *bytes = arena_new(arena, uint8_t, size + 1);
	return (struct cursor){.data = bytes,
	                       .size = size,
	                       .overrun =
	                               size && !target_read(vm->target, span.start, bytes, size)};
}

// A relocation is 16 bits: a type, a format and the distance from the previous one.
struct relocation_coding {
	unsigned type_shift, distance_bits, unit;
};

struct relocation_data {
	int16_t words[4];
	uint32_t count;
};

static struct relocation_data read_data(struct cursor *bytes, uint16_t prefix, unsigned type_shift)
{
	unsigned has_length = 1u << (type_shift - 1), value = prefix & (has_length - 1);
	if (!(prefix & has_length))
		return (struct relocation_data){{(int16_t)value}, 1};
	struct relocation_data data = {.count = value};
	for (uint32_t i = 0; i < value; i++) {
		int16_t word = (int16_t)cursor_u16(bytes);
		if (i < COUNT_OF(data.words))
			data.words[i] = word;
	}
	return data;
}

// Numbers that do not fit 16 bits take more words. No method is large enough to matter.
static void unpack(struct relocation *relocation, struct relocation_data data, unsigned unit)
{
	bool has_cache = relocation->type == RELOCATION_VIRTUAL_CALL;
	relocation->index = data.count > 1u + has_cache ? NO_ID : (uint16_t)data.words[has_cache];
	relocation->inline_cache = has_cache && data.count <= 2 && data.words[0]
	                                   ? relocation->offset - (uint32_t)data.words[0] * unit
	                                   : NO_ID;
}

// `at` is the offset of the constants, and so at most 0. False if any lies past the code.
static bool decode_relocations(struct nmethod *nmethod, struct cursor bytes,
                               struct relocation_coding coding, int64_t at, uint32_t size)
{
	nmethod->relocations.count = 0;
	while (cursor_left(&bytes) >= sizeof(uint16_t)) {
		uint16_t word = cursor_u16(&bytes);
		struct relocation_data data = {0};
		if (word >> coding.type_shift == DATA_PREFIX) {
			data = read_data(&bytes, word, coding.type_shift);
			word = cursor_u16(&bytes);
		}
		at += (int64_t)(word & ((1u << coding.distance_bits) - 1)) * coding.unit;
		struct relocation relocation = {(uint32_t)at, (uint8_t)(word >> coding.type_shift)};
		if (!relocation.type || at < 0)
			continue;
		if (at > size)
			return false;
		unpack(&relocation, data, coding.unit);
		vec_push(&nmethod->relocations, relocation);
	}
	return !bytes.overrun;
}

// The widths are type_width in share/code/relocInfo.hpp, and format_width and offset_unit in
// cpu/{x86,aarch64}/relocInfo_*.hpp, of JDK 11.0.33, 17.0.19, 21 and 25.
bool nmethod_read_relocations(struct nmethod *nmethod, enum arch arch, int version,
                              struct cursor bytes, int64_t start, uint32_t size)
{
	// JDK 21 has one more bit for the type, and one more for the format.
	unsigned extra = version >= 21, type_shift = 12 - extra;
	if (arch == ARCH_X86_64) {
		struct relocation_coding coding = {type_shift, type_shift - 2 - extra, 1};
		return decode_relocations(nmethod, bytes, coding, start, size);
	}
	// Older arm64 builds count bytes and have no format. Newer ones count instructions. The
	// handlers at the end of every method have relocations, which land past the code if bytes
	// are taken for instructions.
	struct relocation_coding in_instructions = {type_shift, type_shift - 1 - extra,
	                                            ARM64_INSN_SIZE};
	struct relocation_coding in_bytes = {type_shift, type_shift, 1};
	return (version >= 17 &&
	        decode_relocations(nmethod, bytes, in_instructions, start, size)) ||
	       (version < 21 && decode_relocations(nmethod, bytes, in_bytes, start, size));
}

// See share/code/compressedStream.hpp in JDK 17, and share/utilities/unsigned5.hpp in JDK 25. Since
// JDK 20 the coding leaves out zero bytes.
uint32_t vm_unsigned5(const struct vm *vm, struct cursor *bytes)
{
	uint32_t sum = 0, excluded = vm->version >= 20;
	for (unsigned i = 0; i < 5; i++) {
		uint32_t byte = cursor_u8(bytes);
		sum += (byte - excluded) << 6 * i;
		if (byte < 192)
			break;
	}
	return sum;
}

static uint32_t pc_field(const struct vm *vm, struct cursor record, const char *field)
{
	cursor_take(&record, (uint64_t)vm_offset(vm, field));
	return cursor_u32(&record);
}

// A scope starts with its caller's scope, its method, and its bytecode index plus one.
static bool read_scopes(struct nmethod *nmethod, const struct vm *vm, struct cursor pcs,
                        struct cursor scopes, uint32_t size)
{
	int64_t record_size = vm_size(vm, "PcDesc");
	while (record_size > 0 && cursor_left(&pcs) >= (uint64_t)record_size) {
		struct cursor record = cursor_slice(&pcs, (uint64_t)record_size), bytes = scopes;
		struct pc_scope scope = {.end = pc_field(vm, record, "PcDesc::_pc_offset")};
		uint32_t place = pc_field(vm, record, "PcDesc::_scope_decode_offset");
		if (scope.end > size || !place)
			continue;
		cursor_take(&bytes, place);
		vm_unsigned5(vm, &bytes);
		scope.method = nmethod_metadata(nmethod, vm_unsigned5(vm, &bytes));
		scope.bytecode_index = (int32_t)(vm_unsigned5(vm, &bytes) - 1);
		if (bytes.overrun)
			return false;
		vec_push(&nmethod->scopes, scope);
	}
	return !pcs.overrun;
}

// A count, and then for each check its offset and that of its handler.
static void read_implicit_checks(struct nmethod *nmethod, struct cursor table)
{
	for (uint32_t left = cursor_u32(&table); left && cursor_left(&table) >= 8; left--) {
		vec_push(&nmethod->implicit_checks, cursor_u32(&table));
		cursor_u32(&table);
	}
}

static bool read_sections(struct nmethod *nmethod, const struct vm *vm, uint64_t code,
                          uint32_t size)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct sections at = vm->version == 25 ? separate_sections(vm, nmethod->blob)
	                                       : inline_sections(vm, nmethod->blob);
	struct cursor metadata = read_section(vm, at.metadata, &arena);
	if (metadata.overrun || at.oops.end - at.oops.start > MAX_SECTION_SIZE ||
	    code - at.content > MAX_SECTION_SIZE)
		return false;
	// JDK 11 announces a method without the stubs at its end.
	if (vm->version == 11)
		size = (uint32_t)(vm_pointer(vm, nmethod->blob, "CodeBlob::_code_end") - code);
	nmethod->oops = at.oops.start;
	nmethod->oop_count = (uint32_t)((at.oops.end - at.oops.start) / sizeof(uint64_t));
	while (cursor_left(&metadata) >= sizeof(uint64_t))
		vec_push(&nmethod->metadata, cursor_u64(&metadata));
	read_implicit_checks(nmethod, read_section(vm, at.implicit_checks, &arena));
	return nmethod_read_relocations(nmethod, target_arch(vm->target), vm->version,
	                                read_section(vm, at.relocations, &arena),
	                                -(int64_t)(code - at.content), size) &&
	       read_scopes(nmethod, vm, read_section(vm, at.pcs, &arena),
	                   read_section(vm, at.scopes, &arena), size);
}

bool nmethod_init(struct nmethod *nmethod, const struct vm *vm, uint64_t code, uint32_t size)
{
	uint64_t blob = vm_find_blob(vm, code);
	*nmethod = (struct nmethod){.blob = blob,
	                            .compile_id = vm_int(vm, blob, "nmethod::_compile_id"),
	                            .method = vm_blob_method(vm, blob)};
	if (!nmethod->method || vm_blob_code(vm, blob) != code)
		return false;
	// It is an int in some releases and a byte in others.
	nmethod->level = (uint8_t)vm_read(vm, blob, "nmethod::_comp_level", 1);
	bool is_known =
		vm->version == 11 || vm->version == 17 || vm->version == 21 || vm->version == 25;
	nmethod->is_understood = is_known && read_sections(nmethod, vm, code, size);
	return true;
}

void nmethod_deinit(struct nmethod *nmethod)
{
	vec_deinit(&nmethod->metadata);
	vec_deinit(&nmethod->relocations);
	vec_deinit(&nmethod->scopes);
	vec_deinit(&nmethod->implicit_checks);
}

bool nmethod_is_still_there(const struct nmethod *nmethod, const struct vm *vm)
{
	uint64_t id_at = nmethod->blob + (uint64_t)vm_offset(vm, "nmethod::_compile_id");
	return (int32_t)target_number_now(vm->target, id_at, 4) == nmethod->compile_id &&
	       vm_find_blob(vm, nmethod->blob) == nmethod->blob &&
	       vm_blob_method(vm, nmethod->blob) == nmethod->method;
}

uint64_t nmethod_metadata(const struct nmethod *nmethod, uint32_t index)
{
	return index && index <= nmethod->metadata.count ? nmethod->metadata.items[index - 1] : 0;
}

const struct pc_scope *nmethod_scope_until(const struct nmethod *nmethod, uint32_t offset)
{
	size_t low = 0, high = nmethod->scopes.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (nmethod->scopes.items[middle].end < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < nmethod->scopes.count ? &nmethod->scopes.items[low] : NULL;
}
