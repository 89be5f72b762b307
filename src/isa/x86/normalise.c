// Brings the spellings of different disassemblers to one form: synonyms, size suffixes, predicates
// folded into the name, and operands that only some of them show.
#include "isa/x86/statement.h"

#include "base/containers/sort.h"
#include "base/text.h"
#include "isa/x86/spelling.h"

#include <stdio.h>

// Zydis numbers its mnemonics in alphabetical order, from 1.
static ZydisMnemonic find_mnemonic(const char *name)
{
	ZydisMnemonic found = 1 + COUNT_LEADING(i, ZYDIS_MNEMONIC_MAX_VALUE - 1,
	                                        strcmp(ZydisMnemonicGetString(1 + i), name) < 0);
	return strcmp(ZydisMnemonicGetString(found), name) ? ZYDIS_MNEMONIC_INVALID : found;
}

static ZydisMnemonic find_joined(const char *first, const char *second)
{
	char name[48];
	snprintf(name, sizeof(name), "%s%s", first, second);
	return find_mnemonic(name);
}

static void append_operand(struct x86_statement *statement, ZydisEncoderOperand operand)
{
	if (statement->count < MAX_OPERANDS)
		statement->arguments[statement->count++] =
			(struct x86_argument){.operand = operand};
}

static void append_immediate(struct x86_statement *statement, uint64_t value)
{
	append_operand(statement,
	               (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = value});
}

static void set_memory_size(struct x86_statement *statement, unsigned bytes)
{
	for (unsigned i = 0; i < statement->count; i++)
		if (statement->arguments[i].operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
			statement->arguments[i].operand.mem.size = (uint16_t)bytes;
}

static ZydisRegister register_at(const struct x86_statement *statement, unsigned index)
{
	return index < statement->count ? statement->arguments[index].operand.reg.value
	                                : ZYDIS_REGISTER_NONE;
}

static unsigned suffix_bytes(char letter)
{
	static const uint8_t sizes[] = {
		['b'] = 1, ['w'] = 2, ['l'] = 4, ['q'] = 8, ['x'] = 16, ['y'] = 32, ['z'] = 64};
	return (uint8_t)letter < sizeof(sizes) ? sizes[(uint8_t)letter] : 0;
}

static ZydisMnemonic find_conditional(const char *name)
{
	static const char *const stems[] = {"j", "set", "cmov"};
	static const char *const synonyms[][2] = {
		{"e", "z"},   {"ne", "nz"}, {"a", "nbe"}, {"ae", "nb"}, {"g", "nle"},
		{"ge", "nl"}, {"c", "b"},   {"nc", "nb"}, {"na", "be"}, {"nae", "b"},
		{"ng", "le"}, {"nge", "l"}, {"pe", "p"},  {"po", "np"}};
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		for (size_t k = 0; starts_with(name, stems[i]) && k < COUNT_OF(synonyms); k++)
			if (!strcmp(name + strlen(stems[i]), synonyms[k][0]))
				return find_joined(stems[i], synonyms[k][1]);
	return ZYDIS_MNEMONIC_INVALID;
}

// cmpltsd is cmpsd with a last operand of 1, and so on.
static ZydisMnemonic unfold_predicate(struct x86_statement *statement)
{
	static const char *const real[] = {
		"eq",     "lt",     "le",    "unord",   "neq",    "nlt",     "nle",
		"ord",    "eq_uq",  "nge",   "ngt",     "false",  "neq_oq",  "ge",
		"gt",     "true",   "eq_os", "lt_oq",   "le_oq",  "unord_s", "neq_us",
		"nlt_uq", "nle_uq", "ord_s", "eq_us",   "nge_uq", "ngt_uq",  "false_os",
		"neq_os", "ge_oq",  "gt_oq", "true_us", NULL};
	static const char *const integer[] = {"eq",  "lt",  "le",   "false", "neq",
	                                      "nlt", "nle", "true", NULL};
	static const char *const halves[] = {"lql", "hql", "lqh", "hqh", NULL};
	static const struct {
		const char *stem;
		const char *const *predicates;
	} families[] = {{"cmp", real},
	                {"vcmp", real},
	                {"vpcmp", integer},
	                {"pclmul", halves},
	                {"vpclmul", halves}};
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		if (!starts_with(statement->name, families[i].stem))
			continue;
		const char *rest = statement->name + strlen(families[i].stem);
		const char *const *predicates = families[i].predicates;
		for (unsigned k = 0; predicates[k]; k++) {
			ZydisMnemonic found = starts_with(rest, predicates[k])
			                              ? find_joined(families[i].stem,
			                                            rest + strlen(predicates[k]))
			                              : ZYDIS_MNEMONIC_INVALID;
			if (found) {
				append_immediate(statement,
				                 predicates == halves ? (k & 1) | (k & 2) << 3 : k);
				return found;
			}
		}
	}
	return ZYDIS_MNEMONIC_INVALID;
}

// AT&T's names for movzx and movsx end in the two sizes, as in movzbl and movswq.
static ZydisMnemonic find_extension(struct x86_statement *statement)
{
	const char *name = statement->name;
	if (strlen(name) != 6 || (!starts_with(name, "movs") && !starts_with(name, "movz")) ||
	    !suffix_bytes(name[5]) || !strchr("bwl", name[4]))
		return ZYDIS_MNEMONIC_INVALID;
	set_memory_size(statement, suffix_bytes(name[4]));
	return name[3] == 'z'   ? ZYDIS_MNEMONIC_MOVZX
	       : name[4] == 'l' ? ZYDIS_MNEMONIC_MOVSXD
	                        : ZYDIS_MNEMONIC_MOVSX;
}

// Zydis has the size in a string instruction's name, and no operands.
static ZydisMnemonic find_string_operation(struct x86_statement *statement)
{
	static const char *const stems[] = {"movs", "stos", "lods", "scas", "cmps", "ins", "outs"};
	static const char *const letters[] = {[1] = "b", [2] = "w", [4] = "d", [8] = "q"};
	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		const char *suffix = statement->name + strlen(stems[i]);
		if (!starts_with(statement->name, stems[i]) || strlen(suffix) > 1)
			continue;
		unsigned bytes = *suffix == 'd' ? 4 : suffix_bytes(*suffix);
		for (unsigned k = 0; k < statement->count; k++) {
			ZydisRegister reg = register_at(statement, k);
			if (x86_is_vector(x86_family(reg)))
				return ZYDIS_MNEMONIC_INVALID;
			if (!bytes && reg != ZYDIS_REGISTER_DX)
				bytes = reg ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64,
				                                    reg) /
				                        8
				            : statement->arguments[k].operand.mem.size;
		}
		if (bytes >= COUNT_OF(letters) || !letters[bytes])
			return ZYDIS_MNEMONIC_INVALID;
		statement->count = 0;
		bool compares = stems[i][0] == 'c' || stems[i][1] == 'c';
		if (compares && (statement->prefixes & ZYDIS_ATTRIB_HAS_REP))
			statement->prefixes ^= ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE;
		return find_joined(stems[i], letters[bytes]);
	}
	return ZYDIS_MNEMONIC_INVALID;
}

static bool remove_suffix(struct x86_statement *statement)
{
	char *name = statement->name;
	size_t length = strlen(name) - 1;
	unsigned bytes = suffix_bytes(name[length]);
	if (starts_with(name, "fi") && ends_with(name, "ll") && strcmp(name, "fimull") != 0) {
		bytes = 8;
		length--;
	} else if (starts_with(name, "fi")) {
		bytes = name[length] == 's' ? 2 : bytes;
	} else if (name[0] == 'f') {
		bytes = name[length] == 's'   ? 4
		        : name[length] == 'l' ? 8
		        : name[length] == 't' ? 10
		                              : 0;
	}
	if (!bytes || !length)
		return false;
	name[length] = '\0';
	// Only AT&T has suffixes, and there a bare number is an address.
	ZydisEncoderOperand *only = &statement->arguments[0].operand;
	if (!statement->att && !statement->is_branch && statement->count == 1 &&
	    only->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		*only = (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_MEMORY,
		                              .mem.displacement = only->imm.s};
	if (!starts_with(name, "lea") && !starts_with(name, "fx"))
		set_memory_size(statement, bytes);
	return true;
}

static ZydisMnemonic find_plain(struct x86_statement *statement)
{
	const char *name = x86_intel_name(statement->name);
	char other[sizeof(statement->name)];
	bool into_other_register =
		statement->count == 2 && register_at(statement, 0) != ZYDIS_REGISTER_ST0;
	if (statement->att && (into_other_register || ends_with(name, "p")) &&
	    x86_reverse_x87(name, other))
		name = other;
	if (!strcmp(name, "retf") || !strcmp(name, "callf") || !strcmp(name, "jmpf")) {
		statement->is_far = true;
		return name[0] == 'r'   ? ZYDIS_MNEMONIC_RET
		       : name[0] == 'c' ? ZYDIS_MNEMONIC_CALL
		                        : ZYDIS_MNEMONIC_JMP;
	}
	ZydisMnemonic found = find_mnemonic(name);
	found = found ? found : find_conditional(name);
	found = found ? found : find_extension(statement);
	return found ? found : unfold_predicate(statement);
}

static bool has_wide_integer_register(const struct x86_statement *statement)
{
	for (unsigned i = 0; i < statement->count; i++)
		if (ZydisRegisterGetClass(register_at(statement, i)) == ZYDIS_REGCLASS_GPR64)
			return true;
	return false;
}

static ZydisMnemonic adjust_operands(ZydisMnemonic mnemonic, struct x86_statement *statement)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_ROL:
	case ZYDIS_MNEMONIC_ROR:
	case ZYDIS_MNEMONIC_RCL:
	case ZYDIS_MNEMONIC_RCR:
		if (statement->count == 1)
			append_immediate(statement, 1);
		break;
	case ZYDIS_MNEMONIC_BLENDVPS:
	case ZYDIS_MNEMONIC_BLENDVPD:
	case ZYDIS_MNEMONIC_PBLENDVB:
	case ZYDIS_MNEMONIC_SHA256RNDS2:
		statement->count = MIN_OF(statement->count, 2);
		break;
	case ZYDIS_MNEMONIC_MONITOR:
	case ZYDIS_MNEMONIC_MWAIT:
	case ZYDIS_MNEMONIC_MONITORX:
	case ZYDIS_MNEMONIC_MWAITX:
	case ZYDIS_MNEMONIC_XLAT:
		statement->count = 0;
		break;
	case ZYDIS_MNEMONIC_IN:
	case ZYDIS_MNEMONIC_OUT: // AT&T writes the port as (%dx).
		for (unsigned i = 0; i < statement->count; i++)
			if (statement->arguments[i].operand.mem.base == ZYDIS_REGISTER_DX)
				statement->arguments[i].operand =
					(ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER,
				                              .reg.value = ZYDIS_REGISTER_DX};
		break;
	case ZYDIS_MNEMONIC_LEA:
		statement->prefixes = 0;
		break;
	case ZYDIS_MNEMONIC_XCHG:
		if (register_at(statement, 0) != ZYDIS_REGISTER_AX ||
		    register_at(statement, 1) != ZYDIS_REGISTER_AX)
			break;
		statement->count = 0;
		return ZYDIS_MNEMONIC_NOP;
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_VMOVD:
		if (has_wide_integer_register(statement))
			return mnemonic == ZYDIS_MNEMONIC_MOVD ? ZYDIS_MNEMONIC_MOVQ
			                                       : ZYDIS_MNEMONIC_VMOVQ;
		break;
	default:
		break;
	}
	return mnemonic;
}

ZydisMnemonic x86_normalise(struct x86_statement *statement, bool strip_suffix)
{
	if (strip_suffix && !remove_suffix(statement))
		return ZYDIS_MNEMONIC_INVALID;
	ZydisMnemonic mnemonic = find_string_operation(statement);
	if (mnemonic)
		return mnemonic;
	statement->prefixes &= ~(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPNE);
	return adjust_operands(find_plain(statement), statement);
}
