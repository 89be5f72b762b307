#include "formats/stacks/perf_script.h"

#include "formats/stacks/named_stacks.h"
#include "formats/stacks/perf_script_line.h"

enum {
	HEAD_BYTES = 1 << 16,
	LINES_TO_RECOGNISE = 100,
	MAX_EVENTS = 256,
	// So many lines of prose may come with a paste. Far more unread lines mean that the text
	// was mangled, and then the lines that were read are not to be trusted either.
	MAX_REMARKS = 10,
	ADDRESS_END = 17, // Where the address ends in a line that starts with it.
};

struct stack_entry {
	uint32_t compilation, offset;
	uint64_t address;
	bool is_inlined;
};

struct reader {
	struct named_stacks stacks;
	size_t places; // Those that have a symbol.
	size_t samples;
	bool has_times, has_modules; // If one line has them, all whole ones do.

	// The sample whose frames are being read.
	bool is_open;
	size_t doubtful_line; // Its heading, if only a frame after that can show that it is one.
	struct script_line heading; // Its texts are in `texts`.
	struct buffer texts;
	VEC(struct stack_entry) entries; // Innermost first.
};

// --header prints comments, and a pasted shell session has a prompt.
static bool is_comment(const char *text)
{
	text += strspn(text, " \t");
	return text[0] == '#' && (!text[1] || text[1] == ' ');
}

// Whether only `perf script` prints such a line. `end` is where the line's first word ends.
static bool is_evidence(const struct script_line *line, size_t end, bool starts_blank)
{
	const struct script_place *place = &line->place;
	if (line->has_time)
		return line->event || line->has_place;
	if (!line->has_place)
		return false;
	if (place->module || (line->event && place->symbol && line->period))
		return true;
	// A listing's rows start with an address too, but operands follow the word after it.
	return place->symbol && starts_blank &&
	       (line->command || line->tid || line->period || line->event || end == ADDRESS_END) &&
	       (!strchr(place->symbol, ' ') || strstr(place->symbol, "::") ||
	        strchr(place->symbol, '/'));
}

bool perf_script_recognise(const uint8_t *data, size_t size)
{
	struct input_file head = {.data = data, .size = MIN_OF(size, (size_t)HEAD_BYTES)};
	CLEANUP(log_lines_deinit) struct log_lines lines = {&head};
	size_t count = 0, evidence = 0;
	while (count < LINES_TO_RECOGNISE && stack_lines_next(&lines)) {
		if (line_is_filler(lines.text) || is_comment(lines.text))
			continue;
		size_t blanks = strspn(lines.text, " \t");
		size_t end = blanks + strcspn(lines.text + blanks, " \t");
		struct script_line line = script_line_parse(lines.text, false);
		if (!line.has_place && !line.has_time && strstr(lines.text, "PERF_RECORD_"))
			continue;
		count++;
		evidence += is_evidence(&line, end, blanks);
	}
	return evidence && evidence * 3 >= count;
}

static void add_place(struct reader *reader, struct script_place place)
{
	// Inlined functions come first, at the address of the function that holds their code.
	const struct stack_entry *inner = reader->entries.count ? vec_last(&reader->entries) : NULL;
	if (inner && inner->is_inlined && inner->address == place.address)
		reader->entries.count--;
	bool is_inlined = same_text(place.module, "inlined");
	if (is_inlined || same_text(place.module, "[unknown]"))
		place.module = NULL;
	struct named_frame frame = {frame_origin_of(place.address, place.module), place.symbol,
	                            place.module};
	if (same_text(place.symbol, "[unknown]"))
		frame.symbol = NULL;
	else if (place.module && frame.origin == FRAME_OF_RUNTIME && place.offset != NO_ID)
		frame.start = place.address - place.offset;
	// A caller's address is where the call returns to.
	if (reader->entries.count && place.offset && place.offset != NO_ID)
		place.offset--;
	vec_push(&reader->entries,
	         (struct stack_entry){named_stacks_compilation(&reader->stacks, &frame),
	                              place.offset, place.address, is_inlined});
	reader->places += place.symbol != NULL;
}

static void add_sample(struct reader *reader)
{
	struct profile_builder *builder = &reader->stacks.builder;
	const struct script_line *heading = &reader->heading;
	struct sample sample = {
		.time_ns = heading->time_ns,
		.period = heading->period,
		.frame = NO_ID,
		.thread = profile_builder_thread(builder, heading->pid, heading->tid),
		.event = named_stacks_event(&reader->stacks, heading->event),
	};
	struct thread *thread = &builder->profile->threads.items[sample.thread];
	// Without ids, all threads are one, and no name fits it.
	if (heading->tid && !same_text(thread->name, heading->command))
		thread->name = profile_intern(builder->profile, heading->command);
	for (size_t i = reader->entries.count; i--;)
		sample.frame = profile_builder_frame(builder, sample.frame,
		                                     reader->entries.items[i].compilation,
		                                     reader->entries.items[i].offset);
	profile_builder_sample(builder, &sample);
	reader->samples++;
}

static void close_sample(struct reader *reader)
{
	if (!reader->is_open)
		return;
	reader->is_open = false;
	if (!reader->entries.count && reader->doubtful_line) {
		unread_lines_add(&reader->stacks.unread, reader->doubtful_line);
		return;
	}
	if (!reader->entries.count)
		add_place(reader, (struct script_place){.offset = NO_ID});
	add_sample(reader);
	reader->entries.count = 0;
}

static void open_sample(struct reader *reader, const struct script_line *line, size_t number)
{
	close_sample(reader);
	reader->is_open = true;
	reader->doubtful_line =
		line->has_time && (line->event || line->period || line->tid) ? 0 : number;
	reader->heading = *line;
	struct buffer *texts = &reader->texts;
	buffer_truncate(texts, 0);
	if (line->command)
		buffer_append(texts, line->command, strlen(line->command) + 1);
	size_t event_at = texts->size;
	buffer_puts(texts, line->event ? line->event : "");
	reader->heading.command = line->command ? texts->data : NULL;
	reader->heading.event = line->event ? texts->data + event_at : NULL;
}

// -F +srcline puts "  FILE:LINE" or "  MODULE[ADDRESS]" under each address.
static bool is_source_line(const char *text)
{
	if (!starts_with(text, "  "))
		return false;
	text += strspn(text, " ");
	const char *end = strchrnul(text, ' '), *colon = memrchr(text, ':', (size_t)(end - text));
	if (end == text || (*end && strcmp(end, " (inlined)") != 0))
		return false;
	return end[-1] == ']' || (colon && colon + 1 + strspn(colon + 1, "0123456789?") == end);
}

// The options --show-*-events print records that are no samples.
static bool add_record(struct reader *reader, const char *text)
{
	const char *record = text_after(text, "PERF_RECORD_");
	if (!record)
		return false;
	struct profile *profile = reader->stacks.builder.profile;
	if (starts_with(record, "LOST lost "))
		profile->lost = count_add(MAX_OF(profile->lost, 0),
		                          strtoll(record + strlen("LOST lost "), NULL, 10));
	return true;
}

static void add_line(struct reader *reader, const struct log_lines *lines)
{
	if (line_is_filler(lines->text) || is_comment(lines->text) ||
	    add_record(reader, lines->text)) {
		close_sample(reader);
		return;
	}
	if (is_source_line(lines->text))
		return;
	struct script_line line = script_line_parse(lines->text, reader->is_open);
	// The rest of a wrapped line, or a remark, must not make the next frame a sample.
	bool is_stray = reader->has_times ? !line.has_time && !(line.is_frame && reader->is_open)
	                                  : reader->entries.count && !line.has_place && !line.event;
	bool is_cut = lines->is_unended && reader->has_modules && !line.place.module;
	reader->has_times |= line.has_time && (line.event || line.has_place);
	reader->has_modules |= line.place.module != NULL;
	if (is_stray || is_cut) {
		unread_lines_add(&reader->stacks.unread, lines->number);
		return;
	}
	if (!line.is_frame || !reader->is_open)
		open_sample(reader, &line, lines->number);
	if (line.has_place)
		add_place(reader, line.place);
	if (line.is_frame)
		reader->stacks.builder.profile->has_stacks = true;
	else if (line.has_place)
		close_sample(reader);
}

static void reader_deinit(struct reader *reader)
{
	named_stacks_deinit(&reader->stacks);
	buffer_deinit(&reader->texts);
	vec_deinit(&reader->entries);
}

struct error *perf_script_read(const struct input_file *file, struct profile **out)
{
	CLEANUP(reader_deinit) struct reader reader = {0};
	named_stacks_init(&reader.stacks, file->name);
	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
	while (stack_lines_next(&lines)) {
		add_line(&reader, &lines);
		TRY(named_stacks_check(&reader.stacks, &lines));
		if (reader.stacks.builder.profile->events.count > MAX_EVENTS)
			return error_new("%s, line %zu: more than %d events", file->name,
			                 lines.number, MAX_EVENTS);
	}
	close_sample(&reader);
	struct unread_lines unread = reader.stacks.unread;
	if (unread.count > MAX_REMARKS + reader.samples / 2)
		return error_new(
			"%s, line %zu: is not 'perf script' text, nor are %zu more lines; if "
			"long lines were wrapped, save the text again with '> FILE'",
			file->name, unread.first, unread.count - 1);
	if (!reader.places)
		return error_new("%s: this 'perf script' text names no functions; print it with "
		                 "-F +ip,+sym, or give jitscope the perf.data",
		                 file->name);
	*out = named_stacks_finish(&reader.stacks, &lines, "'perf script' text");
	return NULL;
}
