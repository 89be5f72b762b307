#include "ingest/discover/injected.h"

#include "base/containers/buffer.h"
#include "formats/reading.h"
#include "symbols/elf_image.h"

// Names and bytes are copied into one block, since a process cannot map that many files.
struct injected_code {
	struct code_load_event load;
	size_t symbol_at, bytes_at;
};

static const char *function_symbol(const struct elf_image *image)
{
	const struct elf_section *table = elf_image_section_of_type(image, SHT_SYMTAB);
	Elf_Data *symbols = elf_section_data(table);
	GElf_Sym symbol;
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			return elf_strptr(image->elf, table->header.sh_link, symbol.st_name);
	return NULL;
}

// By section, since an older perf writes no program headers.
static bool read_object(const char *path, struct buffer *block, struct injected_code *code)
{
	CLEANUP(elf_image_deinit) struct elf_image image = {0};
	struct error *err = elf_image_init(&image, path);
	if (err) {
		error_destroy(err);
		return false;
	}
	const char *symbol = function_symbol(&image);
	const Elf_Data *text = elf_section_data(elf_image_section_named(&image, ".text"));
	if (!symbol || !text || !text->d_buf || text->d_size > UINT32_MAX ||
	    code->load.address > UINT64_MAX - text->d_size)
		return false;
	// The mapping's length is no use: it includes unwinding tables, and overlaps the neighbour.
	code->load.size = text->d_size;
	code->load.arch = image.arch;
	code->load.symbol_length = strnlen(symbol, MAX_SYMBOL_BYTES);
	code->symbol_at = block->size;
	buffer_append(block, symbol, code->load.symbol_length);
	code->bytes_at = block->size;
	buffer_append(block, text->d_buf, text->d_size);
	return true;
}

// perf inject removed the anonymous mappings that told JIT code from stray addresses.
static void emit_memory(struct event_sink *sink, const struct perf_mention *mention)
{
	sink->mapping(sink, &(struct mapping_event){
				    .time_ns = mention->time_ns,
				    .pid = mention->pid,
				    .address = mention->address,
				    .size = MIN_OF(mention->size, UINT64_MAX - mention->address),
				    .path = "//anon"});
}

void jit_files_read_injected(const struct perf_data *data, struct jit_search *search,
                             const struct id_map *pids_with_dump)
{
	struct event_sink *sink = data->sink;
	AUTO_VEC VEC(struct injected_code) codes = {0};
	struct buffer block = {0};
	const char *first_missing = NULL;
	size_t missing = 0;
	vec_each(mention, &data->injected) {
		if (id_map_get(pids_with_dump, mention->pid) != NO_ID)
			continue;
		struct jit_file file = jit_search_find(search, mention->path);
		struct injected_code code = {.load = {.time_ns = mention->time_ns,
		                                      .pid = mention->pid,
		                                      .origin = CODE_FROM_JITDUMP,
		                                      .address = mention->address,
		                                      .code_index = file.name.code_index}};
		if (file.path && read_object(file.path, &block, &code)) {
			vec_push(&codes, code);
			continue;
		}
		emit_memory(sink, mention);
		if (!missing++)
			first_missing = mention->path;
	}
	vec_each(code, &codes) {
		code->load.symbol = block.data + code->symbol_at;
		code->load.bytes = (const uint8_t *)block.data + code->bytes_at;
		sink->code_load(sink, &code->load);
	}
	if (block.data)
		sink->keep_file(sink, &(struct input_file){.data = (const uint8_t *)block.data,
		                                           .size = block.size});
	if (missing)
		sink_warn(sink,
		          "%s: perf inject's %s is missing or unreadable (%zu such in all), and so "
		          "is the jitdump; put either beside the input or name --jit-dir",
		          data->name, first_missing, missing);
}
