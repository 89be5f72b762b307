#include "export/symbol_answers.h"

#include "base/file/input_file.h"
#include "base/file/input_limits.h"
#include "base/json.h"
#include "base/text.h"
#include "code/disassembly.h"
#include "export/request.h"
#include "view/source_lookup.h"

#include <inttypes.h>

static struct error *requested_code(const struct code_layout *layout, const char *request,
                                    const char *address_key, uint32_t *compilation)
{
	AUTO_BUFFER struct buffer debug_id = {0}, address = {0};
	TRY(request_field(request, "debugId", &debug_id));
	TRY(request_field(request, address_key, &address));
	*compilation = code_layout_find(layout, buffer_text(&debug_id),
	                                strtoull(buffer_text(&address), NULL, 16));
	return *compilation == NO_ID ? error_new("this profile has no code at that address") : NULL;
}

// A jump within the compilation gets the address that the viewer shows for its destination.
static void write_instruction(struct json *json, const struct disassembly *disassembly,
                              const struct instruction *instruction, uint32_t start)
{
	AUTO_BUFFER struct buffer text = {0};
	buffer_puts(&text, instruction->text);
	const struct insn *insn = &instruction->insn;
	if (instruction->jump != NO_ID && insn->has_target && insn->operand_count) {
		buffer_truncate(&text, insn->operands[insn->operand_count - 1].text_start);
		buffer_printf(&text, "0x%" PRIx64, start + (insn->target - disassembly->address));
	}
	if (instruction->target)
		buffer_printf(&text, " <%s>", instruction->target);
	json_begin_array(json, NULL);
	json_int(json, NULL, instruction->offset);
	json_string(json, NULL, buffer_text(&text));
	json_end_array(json);
}

static struct error *write_assembly(const struct code_layout *layout, enum syntax syntax,
                                    const char *request, struct json *json)
{
	uint32_t compilation = NO_ID;
	TRY(requested_code(layout, request, "startAddress", &compilation));
	CLEANUP(disassembly_deinit) struct disassembly disassembly = {0};
	TRY(disassembly_init(&disassembly, layout->profile, compilation, syntax));
	TRY(profile_check(layout->profile));
	if (!disassembly.count) {
		const char *why = profile_code(layout->profile, compilation)->why_no_bytes;
		return error_new("%s", why ? why : "the profile has no bytes for this code");
	}
	uint32_t start = layout->compilations[compilation].address;
	bool is_arm = disassembly.arch == ARCH_ARM64;
	json_address(json, "startAddress", start);
	json_address(json, "size", disassembly.size);
	json_string(json, "arch", is_arm ? "aarch64" : "x86_64");
	json_begin_array(json, "syntax");
	json_string(json, NULL, is_arm ? "ARM" : syntax == SYNTAX_ATT ? "AT&T" : "Intel");
	json_end_array(json);
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < disassembly.count; i++)
		write_instruction(json, &disassembly, &disassembly.instructions[i], start);
	json_end_array(json);
	return NULL;
}

// The viewer may ask with the address of any of a function's compilations. Returns the code
// whose line table names the file, or NULL.
static const struct code *code_naming_file(struct profile *profile, uint32_t compilation,
                                           const char *file)
{
	const struct function *function =
		profile_function(profile, profile_compilation(profile, compilation)->function);
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct code *code = profile_code(profile, function->first_compilation + i);
		for (size_t at = 0; at < code->position_count; at++)
			for (uint32_t frame = 0; frame < code->positions[at].frame_count; frame++)
				if (same_text(code->positions[at].frames[frame].file, file))
					return code;
	}
	return NULL;
}

static struct error *write_source(const struct code_layout *layout, const char *request,
                                  struct json *json)
{
	uint32_t compilation = NO_ID;
	AUTO_BUFFER struct buffer name = {0};
	TRY(requested_code(layout, request, "moduleOffset", &compilation));
	TRY(request_field(request, "file", &name));
	const char *path = buffer_text(&name);
	const struct code *code = code_naming_file(layout->profile, compilation, path);
	if (!code)
		return error_new("the profile does not name that file for that code");
	CLEANUP(input_file_deinit) struct input_file file = {0};
	enum source_lookup outcome = source_lookup_open(code, path, &file);
	if (outcome == SOURCE_CHANGED)
		return error_new("%s: has changed since the recording", path);
	if (outcome == SOURCE_TOO_LARGE)
		return input_check_size(path, UINT64_MAX, "source file", MAX_SOURCE_MIB);
	if (outcome != SOURCE_FOUND)
		return error_new(
			"%s: not a source file under the working directory or --source-dir", path);
	AUTO_FREE char *source = xstrndup((const char *)file.data, file.size);
	json_string(json, "file", path);
	json_string(json, "source", source);
	json_null(json, "symbolsLastModified");
	json_null(json, "sourceLastModified");
	return NULL;
}

static void finish_answer(struct json *json, struct error *err)
{
	if (err)
		json_string(json, "error", error_message(err));
	error_destroy(err);
	json_end_object(json);
}

void answer_assembly(const struct code_layout *layout, enum syntax syntax, const char *request,
                     struct buffer *out)
{
	struct json json = {.out = out};
	json_begin_object(&json, NULL);
	finish_answer(&json, write_assembly(layout, syntax, request, &json));
}

void answer_source(const struct code_layout *layout, const char *request, struct buffer *out)
{
	struct json json = {.out = out};
	json_begin_object(&json, NULL);
	finish_answer(&json, write_source(layout, request, &json));
}
