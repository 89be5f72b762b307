#include "base/containers/map.h"
#include "isa/x86/zydis.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9
};

#define FIRST_VECTORS(count) ((REG_BIT(count) - 1) << REG_VECTOR)
#define INTEGER_ARGUMENTS \
	(REG_BIT(RDI) | REG_BIT(RSI) | REG_BIT(RDX) | REG_BIT(RCX) | REG_BIT(R8) | REG_BIT(R9))

const struct abi x86_abi = {
	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.link_register = REG_NONE,
	.arguments = INTEGER_ARGUMENTS | FIRST_VECTORS(8),
	.results = REG_BIT(RAX) | REG_BIT(RDX) | FIRST_VECTORS(2),
};

static bool within(ZydisRegister reg, ZydisRegister first, ZydisRegister last)
{
	return reg >= first && reg <= last;
}

uint8_t x86_family(ZydisRegister reg)
{
	if (within(reg, ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15))
		return (reg - ZYDIS_REGISTER_AX) % 16;
	if (reg == ZYDIS_REGISTER_NONE)
		return REG_NONE;
	if (within(reg, ZYDIS_REGISTER_AL, ZYDIS_REGISTER_BL))
		return reg - ZYDIS_REGISTER_AL;
	if (within(reg, ZYDIS_REGISTER_AH, ZYDIS_REGISTER_R15B))
		return reg - ZYDIS_REGISTER_AH;
	if (within(reg, ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_ZMM31))
		return REG_VECTOR + (reg - ZYDIS_REGISTER_XMM0) % 32;
	if (within(reg, ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7))
		return REG_MASK + (reg - ZYDIS_REGISTER_K0);
	if (within(reg, ZYDIS_REGISTER_FLAGS, ZYDIS_REGISTER_RFLAGS))
		return REG_FLAGS;
	return within(reg, ZYDIS_REGISTER_IP, ZYDIS_REGISTER_RIP) ? REG_PC : REG_OTHER;
}

void x86_operand_init(struct operand *out, enum operand_kind kind)
{
	*out = (struct operand){.kind = kind, .reg = REG_NONE, .index = REG_NONE};
}

void x86_register_operand(ZydisRegister reg, struct operand *out)
{
	x86_operand_init(out, OPERAND_REGISTER);
	out->reg = x86_family(reg);
	unsigned bytes = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8;
	out->size = bytes <= UINT8_MAX ? bytes : 0;
	if (out->reg == REG_OTHER)
		strncpy(out->modifier, ZydisRegisterGetString(reg), sizeof(out->modifier) - 1);
	else if (within(reg, ZYDIS_REGISTER_AH, ZYDIS_REGISTER_BH))
		memcpy(out->modifier, "high", sizeof("high"));
}

static struct string_map register_of_name;

static void index_names(void)
{
	for (ZydisRegister reg = ZYDIS_REGISTER_MAX_VALUE; reg >= ZYDIS_REGISTER_AL; reg--) {
		const char *name = ZydisRegisterGetString(reg);
		if (name)
			*string_map_slot(&register_of_name, name, strlen(name)) = reg;
	}
}

ZydisRegister x86_find_register(const char *name, size_t length)
{
	char lower[12] = "";
	if (length < 2 || length >= sizeof(lower))
		return ZYDIS_REGISTER_NONE;
	for (size_t i = 0; i < length; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	if (!strcmp(lower, "st"))
		return ZYDIS_REGISTER_ST0;
	if (lower[0] == 'r' && isdigit((unsigned char)lower[1]) && lower[length - 1] == 'l')
		lower[length - 1] = 'b'; // Intel's manuals and gdb write r8l.
	if (lower[0] == 'd' && lower[1] == 'b')
		lower[1] = 'r'; // AT&T's debug registers.
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, index_names);
	uint32_t found = string_map_get(&register_of_name, lower, strlen(lower));
	return found == NO_ID ? ZYDIS_REGISTER_NONE : (ZydisRegister)found;
}

uint8_t x86_register_from_name(const char *name, size_t length)
{
	return x86_family(x86_find_register(name, length));
}
