#include "code/scan/constants.h"

#include "base/text.h"
#include "code/idioms.h"
#include "isa/isa.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	MAX_STEPS_TO_USE = 64
};

static const char hex_digits[] = "0123456789abcdef";

bool constant_place_of(const struct insn *insn, struct constant_place *out)
{
	for (uint8_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind == OPERAND_MEMORY && operand->reg == REG_PC &&
		    operand->access == ACCESS_READ)
			*out = (struct constant_place){insn->referenced, operand->size};
		else if (operand->kind == OPERAND_ADDRESS && (insn->traits & INSN_LOAD))
			*out = (struct constant_place){
				(uint64_t)operand->value,
				strcmp(insn->mnemonic, "ldrsw") ? insn->operands[0].size : 4};
		else
			continue;
		return out->size <= MAX_CONSTANT_SIZE;
	}
	return false;
}

bool constant_place_in(struct fixed_values *values, uint32_t instruction,
                       struct constant_place *out)
{
	const struct insn *insn = &values->code->instructions[instruction].insn;
	if (constant_place_of(insn, out))
		return true;
	const struct operand *memory = &insn->operands[1];
	uint64_t base;
	if (strcmp(insn->mnemonic, "ldr") != 0 || !insn->vector_bytes ||
	    memory->kind != OPERAND_MEMORY || memory->index != REG_NONE || *memory->modifier ||
	    !fixed_value_before(values, instruction, memory->reg, &base))
		return false;
	*out = (struct constant_place){base + (uint64_t)memory->value, insn->operands[0].size};
	return out->size <= MAX_CONSTANT_SIZE;
}

// The size of the lanes in which an arm64 instruction reads one of the registers, or 0.
static size_t lane_size_read(const struct insn *insn, register_set registers)
{
	for (uint8_t i = insn->operand_count; i-- > 0;) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind != OPERAND_REGISTER || !(registers & REG_BIT(operand->reg)))
			continue;
		size_t size = strchr(operand->modifier, 'd')   ? sizeof(double)
		              : strchr(operand->modifier, 's') ? sizeof(float)
		              : *operand->modifier             ? 0
		                                               : operand->size;
		return size == sizeof(double) || size == sizeof(float) ? size : 0;
	}
	return 0;
}

// An arm64 load does not say what kind of number it loads, so the first instruction that computes
// with the register decides. Returns the size of its floating-point numbers, or 0.
static size_t real_size_by_use(const struct disassembly *code, const struct instruction *load)
{
	const struct operand *loaded = &load->insn.operands[0];
	if (!load->insn.vector_bytes)
		return 0;
	const struct abi *abi = isa_abi(code->arch);
	register_set holders = REG_BIT(loaded->reg);
	uint32_t index = (uint32_t)(load - code->instructions) + 1;
	for (int steps = 0; index < code->count && holders && steps < MAX_STEPS_TO_USE; steps++) {
		const struct instruction *at = &code->instructions[index];
		const struct insn *insn = &at->insn;
		bool reads = insn->reads & holders;
		bool moves = !strcmp(insn->mnemonic, "mov") || !strcmp(insn->mnemonic, "fmov") ||
		             !strcmp(insn->mnemonic, "fcsel") || !strcmp(insn->mnemonic, "dup");
		if (reads && !moves && !(insn->traits & INSN_STORE))
			return *insn->mnemonic == 'f' ? lane_size_read(insn, holders) : 0;
		register_set passed = insn->flow == FLOW_RETURN ? abi->results : abi->arguments;
		if (insn->flow == FLOW_RETURN || (insn->flow == FLOW_CALL && holders & passed))
			return holders & passed && code->runtime == &native_runtime
			               ? lane_size_read(&load->insn, REG_BIT(loaded->reg))
			               : 0;
		holders = reads && moves && insn->operands[0].reg >= REG_VECTOR
		                  ? holders | insn->writes
		                  : holders & ~insn->writes;
		index = insn->flow == FLOW_JUMP ? at->jump : index + 1;
	}
	return 0;
}

// arm64 code also builds a floating-point number in a general register, and then moves it over.
static const char *built_constant(struct fixed_values *values, uint32_t index, struct arena *arena)
{
	const struct instruction *at = &values->code->instructions[index];
	const struct operand *source = &at->insn.operands[1];
	uint64_t bits;
	if ((strcmp(at->insn.mnemonic, "fmov") != 0 && strcmp(at->insn.mnemonic, "dup") != 0) ||
	    source->kind != OPERAND_REGISTER || source->reg >= REG_VECTOR || !source->size ||
	    real_size_by_use(values->code, at) != source->size ||
	    !fixed_value_before(values, index, source->reg, &bits))
		return NULL;
	return constant_encode(arena, (const uint8_t *)&bits, source->size);
}

const char *constant_encode(struct arena *arena, const uint8_t *bytes, size_t size)
{
	char *hex = arena_new(arena, char, 2 * size + 1);
	for (size_t i = 0; i < size; i++) {
		hex[2 * i] = hex_digits[bytes[i] >> 4];
		hex[2 * i + 1] = hex_digits[bytes[i] & 15];
	}
	return hex;
}

size_t constant_decode(const char *hex, uint8_t bytes[MAX_CONSTANT_SIZE])
{
	size_t size = strspn(hex, hex_digits) / 2;
	if (hex[2 * size] || size > MAX_CONSTANT_SIZE)
		return 0;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
	return size;
}

void constants_attach(struct disassembly *disassembly, const struct code *code)
{
	CLEANUP(fixed_values_deinit) struct fixed_values values = {disassembly};
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *at = &disassembly->instructions[i];
		struct constant_place place;
		if (!constant_place_of(&at->insn, &place)) {
			if (disassembly->arch == ARCH_ARM64)
				at->constant = built_constant(&values, i, &disassembly->arena);
			continue;
		}
		uint64_t offset = place.address - disassembly->address;
		if (place.size && offset < disassembly->size &&
		    place.size <= disassembly->size - offset)
			at->constant = constant_encode(&disassembly->arena, code->bytes + offset,
			                               place.size);
	}
}

// The size of the floating-point numbers that an x86 instruction surely takes its operand for, or
// 0.
static size_t real_size(const struct insn *insn)
{
	const char *name = insn->mnemonic + (insn->mnemonic[0] == 'v');
	const char *const typeless[] = {"p",    "cvt",  "and",   "or",   "xor",
	                                "mova", "movu", "blend", "shuf", "unpck"};
	for (size_t i = 0; i < COUNT_OF(typeless); i++)
		if (starts_with(name, typeless[i]))
			return 0;
	return ends_with(name, "sd") || ends_with(name, "pd")   ? sizeof(double)
	       : ends_with(name, "ss") || ends_with(name, "ps") ? sizeof(float)
	                                                        : 0;
}

// Prints the fewest digits that read back as the same number.
static void describe_real(struct buffer *out, double number, bool is_single)
{
	char text[32];
	for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, number);
		if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	buffer_puts(out, text);
}

static void describe_lane(struct buffer *out, const uint8_t *bytes, size_t size, bool is_real)
{
	union {
		uint64_t bits;
		float single;
		double twice;
	} lane = {0};
	memcpy(&lane, bytes, size);
	double number = size == sizeof(float) ? lane.single : lane.twice;
	if (is_real && !isnan(number))
		describe_real(out, number, size == sizeof(float));
	else
		buffer_printf(out, "0x%" PRIx64, lane.bits);
}

static bool repeats(const uint8_t *bytes, size_t size, size_t period)
{
	return size > period && size % period == 0 && !memcmp(bytes, bytes + period, size - period);
}

void constant_describe(struct buffer *out, const struct disassembly *code,
                       const struct instruction *instruction)
{
	uint8_t bytes[MAX_CONSTANT_SIZE];
	size_t size = constant_decode(instruction->constant, bytes);
	size_t lane = code->arch == ARCH_ARM64 ? real_size_by_use(code, instruction)
	                                       : real_size(&instruction->insn);
	bool is_real = lane && size % lane == 0;
	if (!is_real)
		lane = size > sizeof(uint64_t) && repeats(bytes, size, 4) ? 4 : sizeof(uint64_t);
	if (repeats(bytes, size, lane)) {
		buffer_printf(out, "%zu x ", size / lane);
		size = lane;
	}
	for (size_t at = 0; at < size; at += lane) {
		buffer_puts(out, at ? ", " : "");
		describe_lane(out, bytes + at, MIN_OF(lane, size - at), is_real);
	}
}

bool constant_is_tagged(const struct disassembly *code, const struct instruction *instruction,
                        int64_t *number)
{
	const struct code_idioms *idioms = code_idioms_of(code);
	return idioms->tagged_integer && idioms->tagged_integer(code, instruction, number);
}

const char *constant_text(struct arena *arena, const struct disassembly *code,
                          const struct instruction *instruction)
{
	int64_t number;
	if (constant_is_tagged(code, instruction, &number))
		return arena_printf(arena, "small integer %" PRId64, number);
	if (!instruction->constant || instruction->insn.flow != FLOW_NEXT)
		return NULL;
	AUTO_BUFFER struct buffer text = {0};
	constant_describe(&text, code, instruction);
	return arena_strdup(arena, buffer_text(&text));
}
