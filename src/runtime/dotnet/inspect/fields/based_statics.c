// Names the statics that have no fixed address: those of a thread, of shared generic code and of
// precompiled code. The code asks a helper for a base, and adds the field's offset to it. The field
// is the one with that offset among the statics in the IL of the method and of all that it inlined.
//
// See fgExpandThreadLocalAccess in coreclr/jit/helperexpansion.cpp, .NET 8 and 10.
#include "base/text.h"
#include "runtime/dotnet/assigned_numbers.h"
#include "runtime/dotnet/inspect/fields/layouts.h"
#include "runtime/dotnet/inspect/inspection.h"
#include "runtime/dotnet/inspect/metadata/il.h"

// A class has four bases. Structs are boxed, and so are with the references.
struct base {
	bool is_of_thread, has_references;
	const char *class; // If the code names it.
};

struct candidate {
	struct base base;
	uint32_t offset;
	const struct module *module, *written_in;
	uint32_t token, written; // Its Field, and the token in the IL.
};

struct search {
	struct inspection *inspection;
	bool has_read_il, has_calls;
	bool is_complete; // All the statics that the code can use are among the candidates.
	VEC(struct candidate) candidates;
};

static bool add_candidate(struct search *search, const struct module *module, uint32_t written)
{
	struct clr *clr = search->inspection->clr;
	uint32_t owner = metadata_owner(&module->metadata, written);
	uint64_t class = clr_resolve(clr, module, type_definition(&module->metadata, owner));
	// The JIT loads the class of every access that it compiles.
	if (!class && token_table(owner) == TABLE_TYPE_DEF)
		return true;
	if (token_table(owner) == TABLE_TYPE_SPEC && !has_fixed_layout(clr, class, true))
		return false;
	struct field_list fields = clr_fields(clr, class);
	for (const struct field_desc *each = fields.items; each < fields.items + fields.count;
	     each++) {
		uint32_t token = token_of(TABLE_FIELD, each->row);
		if (!each->is_static || strcmp(member_name(&fields.module->metadata, token),
		                               member_name(&module->metadata, written)) != 0)
			continue;
		vec_push(&search->candidates,
		         (struct candidate){{each->is_thread_local, !primitive_size(each->element)},
		                            each->offset,
		                            fields.module,
		                            module,
		                            token,
		                            written});
		return true;
	}
	return false;
}

static bool add_candidates(struct search *search, uint64_t address)
{
	struct clr *clr = search->inspection->clr;
	struct dac_method method;
	if (!clr_method(clr, address, &method))
		return false;
	const struct module *module = clr_module(clr, method.module);
	struct cursor body = clr_il(clr, module, method.token);
	bool is_complete = body.size;
	for (struct il_instruction each; il_next(&body, &each);) {
		if (each.opcode >= IL_LDSFLD && each.opcode <= IL_STSFLD)
			is_complete &= add_candidate(search, module, each.token);
		search->has_calls |= il_is_call(each);
	}
	return is_complete;
}

static void read_il(struct search *search)
{
	const struct debug_info *info = &search->inspection->debug_info;
	search->has_read_il = true;
	search->is_complete = add_candidates(search, info->method) &&
	                      (info->inlinees.count || !search->has_calls ||
	                       !tier_may_inline(search->inspection->code->name.tier));
	for (uint32_t i = 1; i < info->inlinees.count; i++)
		search->is_complete &= add_candidates(search, info->inlinees.items[i].method);
}

static bool base_from_call(struct inspection *inspection, uint32_t call, struct base *out)
{
	const char *callee = call == NO_ID ? NULL : inspection->callees[call];
	if (!callee || !is_statics_helper(callee))
		return false;
	*out = (struct base){strcasestr(callee, "thread"), !strcasestr(callee, "nongc")};
	struct place cell;
	struct import import;
	if (trace_destination_cell(&inspection->trace, call, &cell) && cell.is_fixed &&
	    image_import(&inspection->image, cell.address.number, &import))
		out->class = import.name;
	return true;
}

static bool base_in(struct inspection *inspection, uint32_t value, struct base *out)
{
	const struct trace *trace = &inspection->trace;
	const struct value *merge = &trace->values.items.items[value];
	// Optimised code looks for a thread's base itself, and calls the helper only if that fails.
	for (uint32_t i = 0; i < merge->source_count; i++) {
		uint32_t call =
			trace_maker(trace, trace->values.sources.items[merge->first_source + i]);
		if (base_from_call(inspection, call, out) &&
		    strcasestr(inspection->callees[call], "optimized"))
			return true;
	}
	uint32_t maker = merge->instruction;
	if (maker == NO_ID)
		return false;
	// .NET 10 keeps some primitives in the thread's own data, at a fixed distance.
	const struct insn *insn = &trace->code->instructions[maker].insn;
	uint32_t call =
		!strcmp(insn->mnemonic, "add") && insn->operands[1].kind == OPERAND_IMMEDIATE
			? trace_maker(trace, trace_operand(trace, maker, 0))
			: NO_ID;
	*out = (struct base){.is_of_thread = true};
	return call == NO_ID ? base_from_call(inspection, maker, out)
	                     : same_text(inspection->callees[call], TLS_HELPER);
}

static bool is_of_class(const struct candidate *candidate, const char *class)
{
	AUTO_BUFFER struct buffer owner = {0};
	const struct metadata *metadata = &candidate->written_in->metadata;
	return spell_type_token(&(struct spelling){&owner, metadata},
	                        metadata_owner(metadata, candidate->written)) &&
	       !strcmp(owner.data, class);
}

static void name_access(struct search *search, uint32_t at, struct base base, int64_t offset)
{
	if (!search->has_read_il)
		read_il(search);
	// Precompiled code does not say what it inlined, but it does name the class.
	if (!search->is_complete && !base.class)
		return;
	const struct candidate *found = NULL;
	bool instantiations_differ = false;
	vec_each(each, &search->candidates) {
		if (each->base.is_of_thread != base.is_of_thread ||
		    each->base.has_references != base.has_references || each->offset != offset ||
		    (base.class && !is_of_class(each, base.class)))
			continue;
		found = found ?: each;
		if (each->module != found->module || each->token != found->token)
			return;
		instantiations_differ |=
			each->written_in != found->written_in || each->written != found->written;
	}
	AUTO_BUFFER struct buffer name = {0};
	if (!found)
		return;
	// Type arguments are left out unless they are certain, and are no variables such as !0.
	if (instantiations_differ ||
	    !spell_member(&(struct spelling){&name, &found->written_in->metadata},
	                  found->written) ||
	    strchr(name.data, '!')) {
		buffer_truncate(&name, 0);
		if (!spell_member(&(struct spelling){&name, &found->module->metadata},
		                  found->token))
			return;
	}
	report_meaning(search->inspection, at, BESIDE_OPERANDS,
	               (struct meaning){REFERENCE_STATIC, name.data});
}

void inspect_based_statics(struct inspection *inspection)
{
	struct search search = {inspection};
	uint32_t count = inspection->code->disassembly->count;
	uint8_t *numbers = arena_new(&inspection->clr->scratch, uint8_t, count);
	find_statics_numbers(&inspection->trace.values, inspection->callees, numbers);
	for (uint32_t i = 0; i < count; i++) {
		if (numbers[i])
			report_meaning(inspection, i, (uint32_t)__builtin_ctz(numbers[i]),
			               (struct meaning){REFERENCE_RUNTIME, "index of statics"});
		struct place place;
		struct base base;
		if (trace_place(&inspection->trace, i, &place) && place.base != NO_ID &&
		    base_in(inspection, place.base, &base))
			name_access(&search, i, base, place.offset);
	}
	vec_deinit(&search.candidates);
}
