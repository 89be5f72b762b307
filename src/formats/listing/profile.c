#include "formats/listing/profile.h"

#include "base/text.h"
#include "model/builder/profile_builder.h"

struct listing_source {
	struct profile_source source;
	struct arena arena; // Owns all that the codes point to.
	struct code *by_origin;
};

static struct error *load_code(struct profile *profile, uint32_t compilation, struct code *code)
{
	const struct listing_source *source = (const struct listing_source *)profile->source;
	struct arena arena = code->arena;
	*code = source->by_origin[profile_compilation(profile, compilation)->origin];
	code->arena = arena;
	return NULL;
}

static void destroy(struct profile_source *source)
{
	arena_deinit(&((struct listing_source *)source)->arena);
	free(source);
}

static void store_rows(const struct listing_block *block, struct profile *profile,
                       struct arena *arena, struct code *code)
{
	code->rows = arena_new(arena, struct listing_row, block->rows.count);
	vec_each(from, &block->rows) {
		struct listing_row *row = &code->rows[code->row_count++];
		*row = from->row;
		row->text = arena_strdup(arena, row->text);
		row->target = profile_intern(profile, row->target);
		row->target_signature = profile_intern(profile, row->target_signature);
		row->source = arena_strdup(arena, row->source);
	}
	code->is_fragment = block->is_fragment;
}

static void store_bytes(const struct listing_block *block, struct profile *profile,
                        struct arena *arena, struct code *code)
{
	code->bytes = arena_copy(arena, block->bytes, block->size);
	code->source = BYTES_FILE;
	code->targets = arena_new(arena, struct call_target, block->rows.count);
	vec_each(row, &block->rows)
		if (row->row.target)
			code->targets[code->target_count++] = (struct call_target){
				row->row.offset, profile_intern(profile, row->row.target),
				profile_intern(profile, row->row.target_signature)};
}

// Code that has bytes keeps its facts by offset, and code that has rows by the row's number.
static uint32_t place_of(const struct listing_block *block, uint32_t row)
{
	return block->bytes ? block->rows.items[row].row.offset : row;
}

static void store_facts(const struct listing_block *block, struct profile *profile,
                        struct arena *arena, struct code *code)
{
	code->references = arena_new(arena, struct reference, block->references.count);
	vec_each(from, &block->references)
		code->references[code->reference_count++] =
			(struct reference){place_of(block, from->offset), from->kind, from->operand,
		                           profile_intern(profile, from->name), from->noun};
	code->roles = arena_new(arena, struct stated_role, block->roles.count);
	vec_each(from, &block->roles)
		code->roles[code->role_count++] =
			(struct stated_role){place_of(block, from->offset), from->role,
		                             profile_intern(profile, from->reason)};
	code->constants = arena_new(arena, struct loaded_constant, block->constants.count);
	vec_each(from, &block->constants)
		code->constants[code->constant_count++] = (struct loaded_constant){
			place_of(block, from->offset), arena_strdup(arena, from->hex)};
	code->cases = arena_new(arena, struct switch_case, block->cases.count);
	vec_each(from, &block->cases)
		code->cases[code->case_count++] = (struct switch_case){
			place_of(block, from->jump), place_of(block, from->destination)};
}

static void add_compilation(struct profile_builder *builder, const struct listing_block *block,
                            uint32_t origin, uint32_t count)
{
	uint32_t function = profile_builder_function(builder, &block->name.function);
	struct compilation compilation = compilation_unknown(
		function, block->symbol ? block->symbol : block->name.function.name);
	compilation.tier = block->name.tier;
	compilation.arch = block->arch;
	compilation.pid = block->pid;
	compilation.address = block->start;
	compilation.code_index = block->code_index;
	compilation.samples = block->samples;
	compilation.run_percent = block->run_percent;
	compilation.origin = origin;
	// A runtime prints its best code last.
	compilation.listed_at = block->is_printout ? count - origin : origin + 1;
	compilation.size = block->size;
	uint32_t last = vec_last(&block->rows)->row.offset;
	if (!block->size && block->arch == ARCH_ARM64 && !block->is_fragment &&
	    last < NO_ID - ARM64_SIZE)
		compilation.size = last + ARM64_SIZE;
	profile_builder_compilation(builder, &compilation);
}

static void warn_about_block(struct profile *profile, const struct listing_block *block)
{
	const char *name = block->name.function.name;
	uint32_t last_line = vec_last(&block->rows)->line_number;
	if (block->is_cut)
		profile_warn(profile, "line %u: the listing of %s stops before the function's end",
		             last_line, name);
	if (block->lacks_total)
		profile_warn(profile,
		             "only part of %s is listed, without its total: its percentages are of "
		             "the rows shown",
		             name);
	if (block->has_doubtful_columns)
		profile_warn(profile,
		             "the columns of %s have lost their alignment: a lone number is taken "
		             "for the first event's",
		             name);
	if (block->percent_shown > 101 + 0.005 * (double)block->rows.count)
		profile_warn(profile,
		             "line %u: the rows of %s add up to %.0f%%, so they are from more than "
		             "one listing",
		             last_line, name, block->percent_shown);
}

static void add_warnings(struct profile *profile, const struct listing *listing)
{
	enum {
		MAX_WARNINGS = 20
	};
	size_t count = listing->unreadable.count;
	if (count)
		profile_warn(profile,
		             "%zu line%s like an instruction but could not be read, %s line %zu",
		             count, count == 1 ? " looks" : "s look",
		             count == 1 ? "at" : "the first at", listing->unreadable.first);
	if (listing->ends_mid_line)
		profile_warn(profile, "the text ends in the middle of a line: its last instruction "
		                      "may be cut short");
	for (size_t i = 0; i < MIN_OF(listing->warnings.count, MAX_WARNINGS); i++)
		profile_warn(profile, "%s", listing->warnings.items[i]);
}

struct profile *listing_to_profile(const char *name, const struct listing *listing, size_t first,
                                   size_t count)
{
	enum {
		MAX_BLOCK_WARNINGS = 40
	};
	struct listing_source *source = xcalloc(1, sizeof(*source));
	source->source = (struct profile_source){.load_code = load_code, .destroy = destroy};
	source->by_origin = arena_new(&source->arena, struct code, count);
	struct profile_builder builder;
	profile_builder_init(&builder, name);
	struct profile *profile = builder.profile;
	add_warnings(profile, listing);

	const struct listing_block *blocks = listing->blocks.items + first;
	int64_t samples = 0;
	for (size_t i = 0; i < count; i++) {
		struct code *code = &source->by_origin[i];
		(blocks[i].bytes ? store_bytes : store_rows)(&blocks[i], profile, &source->arena,
		                                             code);
		store_facts(&blocks[i], profile, &source->arena, code);
		add_compilation(&builder, &blocks[i], (uint32_t)i, (uint32_t)count);
		samples = count_add(samples, blocks[i].samples);
		if (profile->warnings.count < MAX_BLOCK_WARNINGS)
			warn_about_block(profile, &blocks[i]);
	}
	profile->is_listing = true;

	profile->lost = UNKNOWN_COUNT;
	if (blocks->event)
		vec_push(&profile->events,
		         ((struct sampled_event){.name = profile_intern(profile, blocks->event),
		                                 .precision = -1,
		                                 .frequency_hz = blocks->frequency_hz,
		                                 .samples = samples}));
	return profile_builder_finish(&builder, &source->source);
}
