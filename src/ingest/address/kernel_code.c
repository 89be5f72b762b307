#include "ingest/address/kernel_code.h"

#include "ingest/address/native_code.h"
#include "ingest/bodies.h"
#include "symbols/native_file.h"

#include <string.h>

static bool is_running_build(struct ingest *ingest)
{
	struct build_id running,
		recorded = native_path_facts(ingest, "[kernel.kallsyms]")->build_id;
	return ingest->kernel.text_address && recorded.size && kernel_build_id(&running) &&
	       running.size == recorded.size &&
	       !memcmp(running.bytes, recorded.bytes, running.size);
}

static void load_symbols(void *context)
{
	struct kernel_code *kernel = context;
	kernel->symbols = kernel_symbols_create(&kernel->is_unwanted);
}

void kernel_prepare(struct ingest *ingest)
{
	struct kernel_code *kernel = &ingest->kernel;
	if (kernel->is_prepared || (!ingest->is_local && !is_running_build(ingest)))
		return;
	kernel->is_prepared = true;
	background_start(&kernel->loading, load_symbols, kernel);
}

static bool starts_at(const struct kernel_symbols *symbols, uint64_t text)
{
	struct native_symbol first;
	return kernel_symbols_find(symbols, text, &first) && first.address == text &&
	       !kernel_symbols_find(symbols, text - 1, &first);
}

// The running kernel's symbols fit if it is the same build, loaded at the same address.
static void open_kernel(struct ingest *ingest)
{
	struct kernel_code *kernel = &ingest->kernel;
	kernel->was_opened = true;
	kernel_prepare(ingest);
	background_wait(&kernel->loading);
	if (!kernel->symbols || ingest->is_local ||
	    (is_running_build(ingest) && starts_at(kernel->symbols, kernel->text_address)))
		return;
	kernel_symbols_destroy(kernel->symbols);
	kernel->symbols = NULL;
}

uint32_t kernel_body(struct ingest *ingest, uint64_t address, uint32_t *offset)
{
	struct kernel_code *kernel = &ingest->kernel;
	if (!kernel->was_opened)
		open_kernel(ingest);
	struct native_symbol symbol;
	*offset = 0;
	if (!kernel->symbols || !kernel_symbols_find(kernel->symbols, address, &symbol))
		return body_unknown(ingest, &kernel->unknown_body, "[kernel]", &kernel_runtime);
	*offset = (uint32_t)(address - symbol.address);
	uint32_t *slot = id_map_slot(&kernel->body_by_address, symbol.address);
	if (*slot == NO_ID) {
		struct body body = native_symbol_body(ingest, BODY_KERNEL, &symbol);
		body.symbol = arena_strdup(&ingest->arena, body.symbol);
		struct function_name name = {
			.name = body.symbol,
			.module = "[kernel]",
			.position = arena_strdup(&ingest->arena,
		                                 kernel_symbols_mark(kernel->symbols, &symbol)),
			.runtime = &kernel_runtime};
		*slot = body_add_named(ingest, body, (struct symbol_name){name, "native"});
	}
	return *slot;
}

void kernel_settle(struct kernel_code *kernel)
{
	kernel->is_unwanted = true;
	background_wait(&kernel->loading);
	kernel_symbols_destroy(kernel->symbols);
	kernel->symbols = NULL;
	id_map_deinit(&kernel->body_by_address);
}
