#include "record/inspect/fact_list.h"

#include "base/containers/map.h"
#include "base/text.h"

enum {
	MAX_NAME_WIDTH = 1000
};

// A name comes from the process's memory, so it may be of any length and hold any bytes.
static const char *copy_name(struct fact_list *facts, const char *name)
{
	if (!name || !*name)
		return NULL;
	// Nearly every name is short and plain, and an inlined method's is copied for each
	// position.
	size_t plain = 0;
	while (name[plain] >= ' ' && name[plain] <= '~')
		plain++;
	if (!name[plain] && plain <= MAX_NAME_WIDTH)
		return arena_strndup(&facts->arena, name, plain);
	AUTO_BUFFER struct buffer text = {0};
	text_append_clipped(&text, name, MAX_NAME_WIDTH);
	return arena_strdup(&facts->arena, buffer_text(&text));
}

void facts_add_reference(struct fact_list *facts, struct reference reference)
{
	reference.name = copy_name(facts, reference.name);
	reference.noun = copy_name(facts, reference.noun);
	if (reference.name && reference.kind != REFERENCE_STRING)
		vec_push(&facts->references, reference);
}

static uint32_t unit_at(const uint8_t *text, size_t index, size_t unit)
{
	return unit == 1 ? text[index] : text[2 * index] | (uint32_t)text[2 * index + 1] << 8;
}

static uint32_t next_character(const uint8_t *text, size_t length, size_t unit, size_t *index)
{
	uint32_t first = unit_at(text, (*index)++, unit);
	uint32_t second = *index < length ? unit_at(text, *index, unit) : 0;
	if ((first & 0xfc00) != 0xd800 || (second & 0xfc00) != 0xdc00)
		return first;
	++*index;
	return 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff);
}

static void append_escaped(struct buffer *out, uint32_t character)
{
	static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
	const char *found = character && character < 0x80 ? strchr(special, (int)character) : NULL;
	if (found)
		buffer_printf(out, "\\%c", letters[found - special]);
	else if (!character || (character & ~0x7ffu) == 0xd800)
		buffer_printf(out, "\\u%04x", character);
	else
		utf8_append(out, character);
}

void facts_add_string(struct fact_list *facts, uint32_t offset, uint32_t operand, const void *text,
                      size_t length, size_t unit)
{
	AUTO_BUFFER struct buffer kept = {0};
	size_t index = 0;
	for (size_t count = 0; index < length && count < MAX_STRING_CHARACTERS; count++)
		append_escaped(&kept, next_character(text, length, unit, &index));
	if (index < length) {
		uint64_t hash = 0;
		while (index < length)
			hash = hash_mix(hash, unit_at(text, index++, unit) + 1);
		buffer_printf(&kept, "...#%04x", (unsigned)(hash & 0xffff));
	}
	vec_push(&facts->references, (struct reference){.offset = offset,
	                                                .kind = REFERENCE_STRING,
	                                                .operand = operand,
	                                                .name = copy_name(facts, kept.data) ?: ""});
}

void facts_add_plain_number(struct fact_list *facts, uint32_t offset)
{
	vec_push(&facts->plain_numbers, (struct plain_number){offset});
}

void facts_add_role(struct fact_list *facts, uint32_t offset, enum instruction_role role,
                    const char *reason)
{
	vec_push(&facts->roles, (struct stated_role){offset, role, copy_name(facts, reason)});
}

void facts_add_target(struct fact_list *facts, struct call_target target)
{
	target.name = copy_name(facts, target.name);
	target.signature = copy_name(facts, target.signature);
	if (target.name)
		vec_push(&facts->targets, target);
}

void facts_add_position(struct fact_list *facts, struct source_position position)
{
	struct source_frame *frames =
		arena_new(&facts->arena, struct source_frame, position.frame_count);
	for (uint32_t i = 0; i < position.frame_count; i++) {
		frames[i] = position.frames[i];
		frames[i].function = copy_name(facts, frames[i].function);
		frames[i].signature = copy_name(facts, frames[i].signature);
		frames[i].position = copy_name(facts, frames[i].position);
		frames[i].file = arena_strdup(&facts->arena, frames[i].file);
	}
	position.frames = frames;
	vec_push(&facts->positions, position);
}

void facts_add_source_checksum(struct fact_list *facts, const char *file, const char *checksum)
{
	if (!file || !checksum)
		return;
	vec_each(known, &facts->source_checksums)
		if (!strcmp(known->file, file))
			return;
	vec_push(&facts->source_checksums,
	         (struct source_checksum){arena_strdup(&facts->arena, file),
	                                  arena_strdup(&facts->arena, checksum)});
}

void facts_name_routine(struct fact_list *facts, uint64_t address, const char *name)
{
	if (name && *name)
		vec_push(&facts->routines, (struct named_routine){address, copy_name(facts, name)});
}

void facts_name_function(struct fact_list *facts, const char *name)
{
	facts->function_name = copy_name(facts, name);
}
