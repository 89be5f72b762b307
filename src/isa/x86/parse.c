// Text becomes struct insn by being assembled and decoded again, so that it gets exactly the
// decoder's account of what it reads and writes. Whatever the text leaves open, such as the size of
// a memory operand, is found by trying.
#include "isa/x86/statement.h"

#include "base/text.h"

#include <stdio.h>

enum {
	FAR_POINTER_BYTES = 6
};

struct attempt {
	const struct x86_statement *statement;
	ZydisEncoderRequest request;
	struct insn *out;
};

static ZydisEncoderOperand *find_operand(struct attempt *attempt, ZydisOperandType type)
{
	for (unsigned i = 0; i < attempt->request.operand_count; i++)
		if (attempt->request.operands[i].type == type)
			return &attempt->request.operands[i];
	return NULL;
}

static bool assemble(struct attempt *attempt)
{
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZyanUSize size = sizeof(bytes);
	struct x86_decoded decoded;
	return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&attempt->request, bytes, &size)) &&
	       x86_decode_with_detail(bytes, size, 0, &decoded, attempt->out);
}

// Printers show 0xff where the encoder wants -1, and the reverse.
static bool try_immediates(struct attempt *attempt)
{
	if (assemble(attempt))
		return true;
	ZydisEncoderOperand *operand = find_operand(attempt, ZYDIS_OPERAND_TYPE_IMMEDIATE);
	if (!operand)
		return false;
	uint64_t written = operand->imm.u;
	for (unsigned bits = 32; bits >= 8; bits /= 2) {
		uint64_t low = x86_truncate(written, bits),
			 extended = (uint64_t)x86_sign_extend(written, bits);
		operand->imm.u = written == low ? extended : low;
		if (low != extended && (written == low || written == extended) && assemble(attempt))
			return true;
	}
	operand->imm.u = written;
	return false;
}

static bool try_broadcasts(struct attempt *attempt)
{
	if (!attempt->statement->broadcasts || attempt->statement->evex.broadcast)
		return try_immediates(attempt);
	for (int mode = ZYDIS_BROADCAST_MODE_1_TO_2; mode <= ZYDIS_BROADCAST_MODE_1_TO_32; mode++) {
		attempt->request.evex.broadcast = mode;
		if (try_immediates(attempt))
			return true;
	}
	return false;
}

static bool try_memory_sizes(struct attempt *attempt)
{
	static const uint16_t sizes[] = {4, 8, 16, 32, 64, 1, 2, 10, 6, 28, 108, 512, 576, 48, 0};
	ZydisEncoderOperand *operand = find_operand(attempt, ZYDIS_OPERAND_TYPE_MEMORY);
	if (!operand)
		return try_immediates(attempt);
	if (operand->mem.size && try_broadcasts(attempt))
		return true;
	if (operand->mem.size && attempt->statement->keeps_memory_size)
		return false;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		operand->mem.size = sizes[i];
		if (try_broadcasts(attempt))
			return true;
	}
	return false;
}

static bool insert_register(ZydisEncoderRequest *request, unsigned index, ZydisRegister reg)
{
	if (request->operand_count == ZYDIS_ENCODER_MAX_OPERANDS || index > request->operand_count)
		return false;
	ZydisEncoderOperand *at = &request->operands[index];
	memmove(at + 1, at, (request->operand_count++ - index) * sizeof(*at));
	*at = (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = reg};
	return true;
}

// Ways in which the encoder's list of operands can differ from a printer's.
enum shape {
	AS_WRITTEN,
	WITH_MASK,
	FOURTH_IN_IMMEDIATE,
	THIRD_IN_IMMEDIATE,
	WITH_SPARE_REGISTER,
	SWAPPED,
	WITH_STACK_TOP_FIRST,
	WITH_STACK_TOP_LAST,
	SHAPE_COUNT
};

static bool reshape(struct attempt *attempt, enum shape shape)
{
	ZydisEncoderRequest *request = &attempt->request;
	ZydisEncoderOperand *operands = request->operands, first = operands[0];
	ZydisRegister mask = attempt->statement->mask.operand.reg.value;
	const char *name = attempt->statement->name;
	if (mask && shape != WITH_MASK)
		return false;
	switch (shape) {
	case WITH_MASK:
		return name[0] == 'v' &&
		       insert_register(request, 1, mask ? mask : ZYDIS_REGISTER_K0);
	case FOURTH_IN_IMMEDIATE:
	case THIRD_IN_IMMEDIATE:
		operands[shape == FOURTH_IN_IMMEDIATE ? 3 : 2].reg.is4 = true;
		return request->operand_count >= 4;
	case WITH_SPARE_REGISTER:
		return request->mnemonic == ZYDIS_MNEMONIC_NOP &&
		       insert_register(request, 1, ZYDIS_REGISTER_EAX);
	case SWAPPED:
		operands[0] = operands[1];
		operands[1] = first;
		return request->mnemonic == ZYDIS_MNEMONIC_TEST ||
		       request->mnemonic == ZYDIS_MNEMONIC_XCHG;
	case WITH_STACK_TOP_FIRST:
	case WITH_STACK_TOP_LAST:
		return name[0] == 'f' && request->operand_count == 1 &&
		       insert_register(request, shape == WITH_STACK_TOP_LAST, ZYDIS_REGISTER_ST0);
	default:
		return true;
	}
}

static bool is_direct(const struct x86_statement *statement)
{
	return statement->is_branch &&
	       statement->arguments[0].operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static ZydisEncoderRequest request_for(const struct x86_statement *statement,
                                       ZydisMnemonic mnemonic)
{
	ZydisEncoderRequest request = {
		.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
		.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_MVEX - 1,
		.mnemonic = mnemonic,
		.prefixes = statement->prefixes,
		.operand_count = (uint8_t)MIN_OF(statement->count, ZYDIS_ENCODER_MAX_OPERANDS),
		.evex = statement->evex,
	};
	for (unsigned i = 0; i < request.operand_count; i++)
		request.operands[i] = statement->arguments[i].operand;
	uint16_t *size = &request.operands[0].mem.size;
	if (is_direct(statement)) {
		request.operands[0].imm.u = 0;
	} else if (statement->is_far || (statement->is_branch && *size == FAR_POINTER_BYTES)) {
		request.branch_type = ZYDIS_BRANCH_TYPE_FAR;
		*size = FAR_POINTER_BYTES;
	} else if (statement->is_branch || mnemonic == ZYDIS_MNEMONIC_RET) {
		request.branch_type = ZYDIS_BRANCH_TYPE_NEAR;
	}
	return request;
}

static void copy_span(const struct x86_argument *from, struct operand *to)
{
	to->text_start = from->text_start;
	to->text_length = from->text_length;
}

// Restores what assembling and decoding lost, such as that an address was only a name.
static void restore_from_text(const struct x86_statement *statement, struct insn *out)
{
	out->referenced = 0;
	out->traits |= statement->lacks_address ? INSN_NO_ADDRESS : 0;
	if (is_direct(statement)) {
		out->has_target = !statement->names_symbol;
		out->target = statement->arguments[0].operand.imm.u;
		out->operands[0].value = (int64_t)out->target;
	}
	unsigned next = 0;
	for (unsigned i = 0; i < out->operand_count; i++) {
		struct operand *operand = &out->operands[i];
		if (i == 1 && statement->mask.operand.reg.value > ZYDIS_REGISTER_K0)
			copy_span(&statement->mask, operand);
		else if (operand->kind == OPERAND_OTHER)
			copy_span(&statement->rounding_text, operand);
		else if (next < statement->count)
			copy_span(&statement->arguments[next++], operand);
	}
}

static bool parse_as(struct x86_statement statement, bool strip_suffix, struct insn *out)
{
	ZydisMnemonic mnemonic = x86_normalise(&statement, strip_suffix);
	for (int shape = AS_WRITTEN; mnemonic && shape < SHAPE_COUNT; shape++) {
		struct attempt attempt = {&statement, request_for(&statement, mnemonic), out};
		if (reshape(&attempt, shape) && try_memory_sizes(&attempt)) {
			restore_from_text(&statement, out);
			return true;
		}
	}
	return false;
}

// The register of the same number and half the size. ZYDIS_REGISTER_NONE if there is none.
static ZydisRegister halved(ZydisRegister reg)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);
	ZydisRegisterClass half = class == ZYDIS_REGCLASS_ZMM     ? ZYDIS_REGCLASS_YMM
	                          : class == ZYDIS_REGCLASS_YMM   ? ZYDIS_REGCLASS_XMM
	                          : class == ZYDIS_REGCLASS_GPR64 ? ZYDIS_REGCLASS_GPR32
	                                                          : ZYDIS_REGCLASS_INVALID;
	return half ? ZydisRegisterEncode(half, (ZyanU8)ZydisRegisterGetId(reg))
	            : ZYDIS_REGISTER_NONE;
}

// Some JITs print every register of a vector instruction at one width, or leave out the immediate
// that selects a lane. That immediate stays unknown, and is no operand of the result.
static bool parse_misprinted(const struct x86_statement *statement, struct insn *out)
{
	if (statement->name[0] != 'v' || statement->count == MAX_OPERANDS)
		return false;
	for (unsigned i = 0; i < statement->count; i++) {
		struct x86_statement narrowed = *statement;
		ZydisEncoderOperand *operand = &narrowed.arguments[i].operand;
		while (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       (operand->reg.value = halved(operand->reg.value)))
			if (parse_as(narrowed, false, out))
				return true;
	}
	struct x86_statement completed = *statement;
	completed.arguments[completed.count++] =
		(struct x86_argument){.operand.type = ZYDIS_OPERAND_TYPE_IMMEDIATE};
	return parse_as(completed, false, out) && out->operand_count--;
}

static register_set set_of(uint8_t reg)
{
	return reg == REG_NONE || reg == REG_PC ? 0 : REG_BIT(reg);
}

static void guess_operand(const ZydisEncoderOperand *from, bool is_destination, struct insn *out)
{
	struct operand *to = &out->operands[out->operand_count++];
	x86_operand_init(to, from->type == ZYDIS_OPERAND_TYPE_MEMORY ? OPERAND_MEMORY
	                                                             : OPERAND_IMMEDIATE);
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		to->value = from->imm.s;
		return;
	}
	if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		x86_register_operand(from->reg.value, to);
		out->writes |= is_destination ? set_of(to->reg) : 0;
		if (x86_is_vector(to->reg))
			out->vector_bytes = MAX_OF(out->vector_bytes, to->size);
	} else {
		to->reg = x86_family(from->mem.base);
		to->index = x86_family(from->mem.index);
		to->scale = from->mem.scale;
		to->value = from->mem.displacement;
		out->traits |= is_destination ? INSN_STORE : INSN_LOAD;
	}
	to->access = is_destination ? ACCESS_READ | ACCESS_WRITE : ACCESS_READ;
	out->reads |= set_of(to->reg) | set_of(to->index);
}

// Accepts an instruction that is newer than Zydis. It must have two well-formed operands, which a
// line of prose is unlikely to have.
static bool guess(const struct x86_statement *statement, struct insn *out)
{
	if (statement->count < 2 || statement->names_symbol)
		return false;
	*out = (struct insn){.condition = COND_NONE, .traits = INSN_UNKNOWN};
	snprintf(out->mnemonic, sizeof(out->mnemonic), "%s", statement->name);
	for (unsigned i = 0; i < statement->count; i++) {
		guess_operand(&statement->arguments[i].operand, i == 0, out);
		copy_span(&statement->arguments[i], &out->operands[i]);
	}
	return out->reads != 0;
}

static bool parse_with_size(const char *text, struct insn *out)
{
	// LLVM gives this prefix a line of its own.
	if (!strcmp(text, "lock")) {
		*out = (struct insn){.mnemonic = "lock", .size = 1, .condition = COND_NONE};
		return true;
	}
	struct x86_statement statement;
	if (!x86_read_statement(text, &statement))
		return false;
	// The two sides of a conversion can differ in width, so "ymm0, ymmword ptr [rax]" could be
	// mended on either. It is the register that JITs misprint.
	struct x86_statement as_sized = statement;
	as_sized.keeps_memory_size = true;
	if (starts_with(statement.name, "vcvt") &&
	    (parse_as(as_sized, false, out) || parse_misprinted(&as_sized, out)))
		return true;
	return parse_as(statement, false, out) || parse_as(statement, true, out) ||
	       parse_misprinted(&statement, out) || guess(&statement, out);
}

bool x86_parse(const char *text, struct insn *out)
{
	bool parsed = parse_with_size(text, out);
	out->size = 0;
	return parsed;
}

unsigned x86_shortest_size(const char *text)
{
	struct insn insn;
	return parse_with_size(text, &insn) ? insn.size : 0;
}
