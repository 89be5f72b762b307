#include "base/text.h"
#include "cli/page_filters.h"
#include "cli/source_result.h"
#include "model/decision_index.h"
#include "render/annotation.h"
#include "render/html/html.h"
#include "view/select.h"

// What to show.
struct choice {
	struct profile *profile;
	VEC(uint32_t) compilations;
	uint32_t opening; // The one that a page opens on.
	bool all, as_source;
	struct written written;
	struct inlined_focus focus;
	struct decision_index decisions;
	struct annotation_options options;
};

static void choice_deinit(struct choice *choice)
{
	vec_deinit(&choice->compilations);
	inlined_focus_deinit(&choice->focus);
	decision_index_deinit(&choice->decisions);
	written_deinit(&choice->written);
}

static void draw_source(struct result *result, struct json *json,
                        const struct annotation *annotation, bool is_full)
{
	CLEANUP(source_listing_deinit) struct source_listing listing;
	source_listing_init(&listing, annotation);
	if (json) {
		render_source_json(json, &listing);
		return;
	}
	CLEANUP(sheet_deinit) struct sheet sheet = {0};
	sheet_of_source(&sheet, &listing, is_full);
	result_draw_sheet(result, &sheet);
}

// `json` is NULL for the other formats.
static struct error *draw_one(struct result *result, struct json *json, const struct choice *choice,
                              uint32_t compilation)
{
	CLEANUP(annotation_deinit) struct annotation annotation = {0};
	TRY(annotation_init(&annotation, choice->profile, compilation, &choice->options));
	if (json)
		render_annotation_json(json, &annotation);
	else
		buffer_repeat(&result->out, "\n", result->out.size ? 1 : 0);
	if (choice->as_source)
		draw_source(result, json, &annotation, choice->options.unfolded);
	else if (result->format == FORMAT_MARKDOWN)
		render_annotation_markdown(&result->out, &annotation);
	else if (result->format == FORMAT_TEXT)
		render_annotation_text(&result->out, &annotation, &result->options);
	return NULL;
}

static struct error *draw_json(struct result *result, const struct choice *choice)
{
	struct json json = json_begin_result(&result->out);
	if (choice->all) {
		json.indented_levels += 2;
		json_begin_array(&json, "compilations");
		vec_each(compilation, &choice->compilations) {
			json_begin_object(&json, NULL);
			TRY(draw_one(result, &json, choice, *compilation));
			json_end_object(&json);
		}
		json_end_array(&json);
	} else {
		TRY(draw_one(result, &json, choice, choice->opening));
	}
	json_warnings(&json, "warnings", choice->profile);
	json_end_object(&json);
	return NULL;
}

// A page of assembly holds all of the function's compilations, whichever it opens on.
static struct error *draw_page(const struct arguments *arguments, struct result *result,
                               const struct choice *choice)
{
	if (choice->as_source && choice->compilations.count > 1)
		return error_new("--source: a page shows one compilation, so choose one with -c");
	if (choice->as_source)
		return draw_one(result, NULL, choice, choice->opening);
	const struct annotation_options *options = &choice->options;
	render_annotation_html(&result->out, choice->profile, choice->opening,
	                       &(struct html_options){.syntax = options->syntax,
	                                              .unfolded = options->unfolded,
	                                              .focus = options->focus,
	                                              .filters = page_filters(arguments)});
	return NULL;
}

static struct error *draw(const struct arguments *arguments, struct result *result,
                          const struct choice *choice)
{
	if (result->format == FORMAT_HTML)
		return draw_page(arguments, result, choice);
	if (result->format == FORMAT_JSON)
		return draw_json(result, choice);
	vec_each(compilation, &choice->compilations)
		TRY(draw_one(result, NULL, choice, *compilation));
	return NULL;
}

static struct error *choose_own(const struct arguments *arguments, struct choice *choice,
                                uint32_t function_id)
{
	const struct function *function = profile_function(choice->profile, function_id);
	if (choice->all)
		TRY(select_compilation(choice->profile, function_id, 0, &choice->opening));
	else
		TRY(cli_compilation(arguments, choice->profile, function_id, &choice->opening));
	for (uint32_t i = 0; i < function->compilation_count; i++)
		if (choice->all || function->first_compilation + i == choice->opening)
			vec_push(&choice->compilations, function->first_compilation + i);
	return NULL;
}

// The rank, from 1, of the hottest compilation in that tier that the function was inlined into; or
// 0.
static uint32_t holder_in_tier(const struct choice *choice, const char *tier)
{
	const holder_list *holders = &choice->focus.holders;
	for (uint32_t i = 0; i < holders->count; i++) {
		const struct compilation *holder =
			profile_compilation(choice->profile, holders->items[i].compilation);
		uint32_t found = find_compilation_in_tier(choice->profile, holder->function, tier);
		if (found != NO_ID &&
		    same_text(profile_compilation(choice->profile, found)->tier, holder->tier))
			return i + 1;
	}
	return 0;
}

static struct error *choose_holders(const struct arguments *arguments, struct choice *choice,
                                    uint32_t function)
{
	inlined_focus_init(&choice->focus, &choice->written, function);
	TRY(profile_check(choice->profile));
	const char *tier = arguments_text(arguments, "tier", NULL);
	int64_t number = tier ? holder_in_tier(choice, tier) : 0;
	if (tier && !number && function < choice->profile->function_count &&
	    !arguments_has(arguments, "inlined"))
		return choose_own(arguments, choice, function);
	if (!choice->all)
		TRY(arguments_integer(arguments, "compilation", 1, INT32_MAX, &number));
	uint32_t index = (uint32_t)number;
	choice->options.focus = &choice->focus;
	const holder_list *holders = &choice->focus.holders;
	const char *name = written_name(&choice->written, function).name;
	if (!holders->count || (tier && !index))
		return error_new("%s: no compilation%s is known to have %s inlined",
		                 choice->profile->name, tier ? " in that tier" : "", name);
	if (index > holders->count)
		return error_new("%s: %s is inlined in %zu compilation%s, so there is no number %u",
		                 choice->profile->name, name, holders->count,
		                 plural((int64_t)holders->count), index);
	choice->opening = holders->items[index ? index - 1 : 0].compilation;
	vec_each(holder, holders)
		if (choice->all || holder->compilation == choice->opening)
			vec_push(&choice->compilations, holder->compilation);
	return NULL;
}

// Whether to show the compilations that the function was inlined into. A user who picks a
// compilation, or has counted one, means the function's own code if it has any.
static bool wants_holders(const struct arguments *arguments, struct choice *choice,
                          uint32_t function)
{
	if (arguments_has(arguments, "inlined") || function >= choice->profile->function_count)
		return true;
	return arguments_has(arguments, "function") && !arguments_has(arguments, "compilation") &&
	       !profile_setting(choice->profile, "counted") &&
	       is_mostly_inlined(&choice->written, function);
}

static struct error *run_annotate(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = {0};
	TRY(result_init(&result, arguments, "output"));
	TRY(cli_check_tier(arguments));
	CLEANUP(choice_deinit)
	struct choice choice = {
		.all = same_text(arguments_text(arguments, "compilation", NULL), "all"),
		.as_source = arguments_has(arguments, "source"),
		.options = {cli_syntax(arguments), arguments_has(arguments, "full")},
	};
	choice.options.decisions = &choice.decisions;
	choice.options.is_one_of_all = choice.all;
	AUTO_PROFILE struct profile *profile = NULL;
	bool shows_others = arguments_has(arguments, "function") ||
	                    arguments_has(arguments, "inlined") || result.format == FORMAT_HTML;
	TRY((shows_others ? cli_open : cli_open_for_hottest)(
		arguments, cli_input_path(arguments, 0), &profile));
	choice.profile = profile;
	written_init(&choice.written, profile);
	uint32_t function;
	TRY(cli_written_function(&choice.written, arguments_text(arguments, "function", NULL),
	                         &function));
	if (wants_holders(arguments, &choice, function))
		TRY(choose_holders(arguments, &choice, function));
	else
		TRY(choose_own(arguments, &choice, function));
	TRY(draw(arguments, &result, &choice));
	TRY(cli_finish_profile(profile));
	return result_deliver(&result);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's machine code with its samples, loops and calls",
	.usage = "[INPUT] [-f FUNCTION] [--compilation N|all | --tier TIER] [--source]",
	.description =
		"Disassembles a function's hottest compilation and shows where its time went.\n"
		"INPUT is a profile, a perf.data or a listing; it defaults to " DEFAULT_PROFILE ".",
	.examples = "# the hottest function of the last recording\n"
		    "jitscope annotate\n"
		    "# every compilation of one function, with nothing folded\n"
		    "jitscope annotate -f Copy --compilation all --full\n"
		    "# the source lines with their shares\n"
		    "jitscope annotate -f Copy --source\n"
		    "# loops and guards in what perf annotate printed\n"
		    "perf annotate --stdio | jitscope annotate -",
	.options =
		(const struct cli_option[]){
			{"function", 'f', "FUNCTION",
                         "a name, or a part of one (default: the hottest function)"},
			{"compilation", 'c', "N|all",
                         "which of its compilations, from 1 in load order (default: the hottest)"},
			{"inlined", 0, NULL,
                         "show the compilations that it was inlined into; -c then counts them from "
                         "the hottest"},
			{"source", 0, NULL,
                         "show the source text with its shares, instead of instructions"},
			{"tier", 0, "TIER",
                         "its hottest compilation in this tier, such as Tier1, C2 or optimized"},
			{"syntax", 0, "intel|att", "how to spell x86-64 code (default: intel)"},
			{"full", 0, NULL, "do not fold cold stretches"},
			{0},
		},
	.shared_options = OPTIONS_VIEW,
	.max_operands = 1,
	.run = run_annotate,
};
