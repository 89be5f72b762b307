#include "runtime/dotnet/inspect/calls/virtual_calls.h"

#include "base/text.h"
#include "runtime/dotnet/inspect/metadata/il.h"

enum {
	METHOD_IS_FINAL = 0x20,
	METHOD_IS_VIRTUAL = 0x40,
	TYPE_IS_INTERFACE = 0x20,
	MAX_BLOCKS_BACK = 12,
};

struct definition {
	const struct module *module;
	uint32_t token;
};

// A callvirt in the IL.
struct candidate {
	uint32_t inlinee;
	int32_t il;
	enum dispatch dispatch;
	uint32_t slot;
	struct definition written, method; // The instruction's token, and what that resolves to.
};

struct search {
	struct clr *clr;
	const struct flow_graph *graph;
	const struct il_mapping *bounds;
	size_t bound_count;
	VEC(struct candidate) candidates;
};

// Parameters as two assemblies can compare them: without "[Assembly]" before the names of types.
static void spell_portably(struct buffer *out, struct definition method)
{
	AUTO_BUFFER struct buffer full = {0};
	spell_parameters(&full, &method.module->metadata, method.token);
	for (const char *c = buffer_text(&full); *c; c++) {
		if (*c == '[' && c > full.data && strchr(" (", c[-1]) && strchr(c, ']'))
			c = strchr(c, ']');
		else
			buffer_putc(out, *c);
	}
}

static struct definition resolve_type(struct clr *clr, const struct module *module, uint32_t token)
{
	struct dac_class class;
	if (token_table(token) == TABLE_TYPE_DEF)
		return (struct definition){module, token};
	if (token_table(token) != TABLE_TYPE_REF ||
	    !clr_class(clr, clr_resolve(clr, module, token), &class))
		return (struct definition){0};
	return (struct definition){clr_module(clr, class.module), class.token};
}

static struct definition resolve_method(struct clr *clr, struct definition written)
{
	const struct metadata *from = &written.module->metadata;
	if (token_table(written.token) == TABLE_METHOD)
		return written;
	struct definition type = resolve_type(
		clr, written.module, type_definition(from, metadata_owner(from, written.token)));
	if (!type.module)
		return type;
	const struct metadata *in = &type.module->metadata;
	AUTO_BUFFER struct buffer wanted = {0};
	spell_portably(&wanted, written);
	uint32_t end = metadata_members_end(in, type.token, TYPE_DEF_METHODS);
	for (struct definition each = {type.module,
	                               metadata_value(in, type.token, TYPE_DEF_METHODS)};
	     each.token && each.token < end; each.token++) {
		if (strcmp(member_name(in, each.token), member_name(from, written.token)) != 0)
			continue;
		AUTO_BUFFER struct buffer parameters = {0};
		spell_portably(&parameters, each);
		if (same_text(parameters.data, wanted.data))
			return each;
	}
	return (struct definition){0};
}

static enum dispatch dispatch_of(struct clr *clr, struct definition method, uint32_t *slot)
{
	if (!method.module)
		return DISPATCH_UNKNOWN;
	const struct metadata *metadata = &method.module->metadata;
	uint32_t type = metadata_owner(metadata, method.token);
	uint32_t flags = metadata_value(metadata, method.token, METHOD_FLAGS);
	uint32_t parent =
		type_definition(metadata, metadata_value(metadata, type, TYPE_DEF_EXTENDS));
	if (!(flags & METHOD_IS_VIRTUAL) || flags & METHOD_IS_FINAL)
		return DISPATCH_NONE;
	if (metadata_value(metadata, type, TYPE_DEF_FLAGS) & TYPE_IS_INTERFACE)
		return DISPATCH_INTERFACE;
	if (!strcmp(member_name(metadata, method.token), "Invoke") &&
	    !strcmp(metadata_text(metadata, parent, TYPE_NAME), "MulticastDelegate"))
		return DISPATCH_DELEGATE;
	// The JIT loads the class of every method that it compiles a call to.
	struct dac_method loaded;
	if (!clr_method(clr, clr_resolve(clr, method.module, method.token), &loaded))
		return DISPATCH_NONE;
	*slot = loaded.slot;
	return DISPATCH_VIRTUAL;
}

// False if the method's IL cannot be read.
static bool add_candidates(struct search *search, uint32_t inlinee, uint64_t address)
{
	struct clr *clr = search->clr;
	struct dac_method method;
	if (!clr_method(clr, address, &method))
		return false;
	const struct module *module = clr_module(clr, method.module);
	struct cursor body = clr_il(clr, module, method.token);
	for (struct il_instruction each; il_next(&body, &each);) {
		// A generic virtual method is called through a pointer that a helper finds.
		if (each.opcode != IL_CALLVIRT || token_table(each.token) == TABLE_METHOD_SPEC)
			continue;
		struct candidate call = {inlinee, (int32_t)each.offset,
		                         .written = {module, each.token}};
		call.method = resolve_method(clr, call.written);
		call.dispatch = dispatch_of(clr, call.method, &call.slot);
		if (call.dispatch)
			vec_push(&search->candidates, call);
	}
	return body.size || !metadata_value(&module->metadata, method.token, METHOD_RVA);
}

static bool fits(const struct candidate *candidate, const struct virtual_call *call)
{
	return candidate->dispatch == DISPATCH_UNKNOWN ||
	       (candidate->dispatch == call->dispatch && candidate->slot == call->slot);
}

// What a set of candidates agree on.
struct agreement {
	const struct candidate *first;
	size_t count;
	bool methods_differ, instantiations_differ;
};

static bool is_same(struct definition a, struct definition b)
{
	return a.module == b.module && a.token == b.token;
}

static void agree(struct agreement *agreement, const struct candidate *candidate)
{
	if (!agreement->count++)
		agreement->first = candidate;
	agreement->methods_differ |=
		!candidate->method.module || !is_same(candidate->method, agreement->first->method);
	agreement->instantiations_differ |= !is_same(candidate->written, agreement->first->written);
}

static struct call_target name_of(struct clr *clr, struct agreement agreement)
{
	if (!agreement.count || agreement.methods_differ)
		return (struct call_target){0};
	struct definition written = agreement.first->written, method = agreement.first->method;
	AUTO_BUFFER struct buffer owner = {0};
	const struct metadata *from = &written.module->metadata, *in = &method.module->metadata;
	// Type arguments are left out unless they are certain, and are no variables such as !0.
	if (agreement.instantiations_differ ||
	    !spell_type_token(&(struct spelling){&owner, from},
	                      metadata_owner(from, written.token)) ||
	    strchr(owner.data, '!')) {
		buffer_truncate(&owner, 0);
		if (!spell_type_token(&(struct spelling){&owner, in},
		                      metadata_owner(in, method.token)))
			return (struct call_target){0};
	}
	return clr_member_name(clr, owner.data, method.module, method.token);
}

// Where the next statement of the same inlinee that has any code begins.
static int32_t statement_end(const struct search *search, const struct il_mapping *statement)
{
	int32_t end = INT32_MAX;
	for (size_t i = 0; i < search->bound_count; i++) {
		const struct il_mapping *other = &search->bounds[i];
		if (other->inlinee == statement->inlinee && other->il > statement->il)
			end = MIN_OF(end, other->il);
	}
	return end;
}

// The last statement that begins in a block, up to one of its instructions; or NULL.
static const struct il_mapping *last_statement(const struct search *search,
                                               const struct block *block, uint32_t last)
{
	const struct instruction *instructions = search->graph->disassembly->instructions;
	const struct il_mapping *found = NULL;
	for (size_t i = 0;
	     i < search->bound_count && search->bounds[i].offset <= instructions[last].offset; i++)
		found = &search->bounds[i];
	return found && found->offset >= instructions[block->first].offset ? found : NULL;
}

// Only the start of a statement is mapped, and its blocks may lie anywhere. So this goes back along
// every path to the call, and takes the candidates of each statement that it meets.
static struct agreement in_statement(const struct search *search, const struct virtual_call *call)
{
	const struct flow_graph *graph = search->graph;
	struct agreement agreement = {0};
	uint32_t blocks[MAX_BLOCKS_BACK] = {graph->block_of[call->instruction]}, count = 1;
	for (uint32_t i = 0; i < count; i++) {
		const struct block *block = &graph->blocks[blocks[i]];
		const struct il_mapping *statement = last_statement(
			search, block, i ? block->first + block->count - 1 : call->instruction);
		if (!statement) {
			if (!block->in_edge_count || count + block->in_edge_count > MAX_BLOCKS_BACK)
				return (struct agreement){0};
			for (uint32_t edge = 0; edge < block->in_edge_count; edge++)
				blocks[count++] = graph->edges[block->in_edges[edge]].from;
			continue;
		}
		int32_t end = statement_end(search, statement);
		size_t before = agreement.count;
		vec_each(candidate, &search->candidates)
			if (fits(candidate, call) && candidate->inlinee == statement->inlinee &&
			    candidate->il >= statement->il && candidate->il < end)
				agree(&agreement, candidate);
		if (statement->il < 0 || agreement.count == before)
			return (struct agreement){0};
	}
	return agreement;
}

static size_t count_alike(const struct virtual_call *call, const struct virtual_call *calls,
                          size_t count)
{
	size_t alike = 0;
	for (size_t i = 0; i < count; i++)
		alike += calls[i].dispatch == call->dispatch && calls[i].slot == call->slot;
	return alike;
}

void virtual_calls_name(struct clr *clr, const struct debug_info *info,
                        const struct flow_graph *graph, bool may_inline, struct virtual_call *calls,
                        size_t count)
{
	bool is_rich = info->inlinees.count;
	struct search search = {clr, graph, is_rich ? info->rich_bounds.items : info->bounds.items,
	                        is_rich ? info->rich_bounds.count : info->bounds.count};
	bool is_complete = add_candidates(&search, 0, info->method) && (is_rich || !may_inline);
	for (uint32_t i = 1; i < info->inlinees.count; i++)
		is_complete &= add_candidates(&search, i, info->inlinees.items[i].method);
	for (struct virtual_call *call = calls; call < calls + count; call++) {
		struct agreement all = {0};
		vec_each(candidate, &search.candidates)
			if (fits(candidate, call))
				agree(&all, candidate);
		// If it is unknown what was inlined, a name is given only if the method's own IL
		// accounts for every such call.
		if (!is_complete && all.count != count_alike(call, calls, count))
			continue;
		call->declared = name_of(clr, all);
		if (!call->declared.name)
			call->declared = name_of(clr, in_statement(&search, call));
	}
	vec_deinit(&search.candidates);
}
