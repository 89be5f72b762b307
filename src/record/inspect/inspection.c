#include "record/inspect/inspection.h"

#include "record/inspect/target_source.h"

#include <unistd.h>

enum {
	ATTEMPTS = 8,
	FIRST_WAIT_US = 500, // For a collection to end. Each wait is twice the last.
};

static void name_direct_calls(struct target *target, struct disassembly *disassembly)
{
	for (uint32_t i = 0; i < disassembly->count; i++) {
		struct instruction *call = &disassembly->instructions[i];
		if (!call->insn.has_target ||
		    call->insn.target - disassembly->address < disassembly->size)
			continue;
		const char *symbol = target_code_at(target, call->insn.target, NULL);
		if (!symbol)
			continue;
		struct symbol_name callee = symbol_name_parse(symbol, &disassembly->arena);
		call->target = callee.function.name;
		call->target_signature = callee.function.signature;
	}
}

static bool inspect_once(struct target *target, const struct inspector *inspector, void *state,
                         struct mapped_code code, struct fact_list *facts)
{
	target_begin_inspection(target);
	target_save_code(target, &code);
	uint8_t *bytes = arena_array(&facts->arena, code.size, 1);
	if (!target_read(target, code.address, bytes, code.size))
		return false;
	facts->bytes = bytes;
	facts->size = code.size;

	struct symbol_name name = symbol_name_parse(code.symbol, &facts->arena);
	struct compilation compilation = {.symbol = code.symbol,
	                                  .tier = name.tier,
	                                  .arch = target->arch,
	                                  .address = code.address,
	                                  .size = code.size};
	CLEANUP(disassembly_deinit) struct disassembly disassembly = {0};
	struct error *err = disassembly_init_code(
		&disassembly, &compilation, name.function.runtime,
		&(struct code){.bytes = bytes, .source = BYTES_LIVE}, SYNTAX_INTEL);
	if (err) {
		error_destroy(err);
		return false;
	}
	name_direct_calls(target, &disassembly);
	inspector->inspect(state,
	                   &(struct inspected_code){code.address, code.size, code.symbol, name,
	                                            bytes, &disassembly},
	                   facts);
	return true;
}

bool inspection_run(struct target *target, const struct inspector *inspector, void *state,
                    struct mapped_code code, struct fact_list *facts)
{
	for (unsigned attempt = 0;; attempt++) {
		if (!inspect_once(target, inspector, state, code, facts))
			return false;
		if (!target_saw_move(target) || attempt + 1 == ATTEMPTS)
			break;
		facts_deinit(facts);
		usleep(FIRST_WAIT_US << attempt);
	}
	facts_sort(facts);
	uint8_t first;
	// If the process has ended, some reads failed for that reason alone.
	target_begin_inspection(target);
	return target_read(target, code.address, &first, sizeof(first));
}
