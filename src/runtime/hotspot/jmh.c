// Reads the output of JMH. The facts are from its TextReportFormat.java, ScoreFormatter.java,
// Result.java and BenchmarkGenerator.java, in version 1.38.
//
//	# Measurement: 5 iterations, 1 s each
//	# Threads: 1 thread, will synchronize iterations
//	# Benchmark mode: Average time, time/op
//	# Benchmark: b.Copy.run
//	# Parameters: (size = 1000)
//	# Fork: 1 of 2
//	Iteration   1: 764.599 ns/op
//
// An iteration's label is printed when it starts and its score when it ends, so the benchmark's own
// output can come between them.
#include "base/file/input_file.h"
#include "base/text.h"
#include "bench/harness.h"
#include "runtime/hotspot/hotspot.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

enum {
	MAX_THREADS = 1 << 20
};

// Scores have three decimals, so rounding puts one below this off by over 1%.
static const double COARSE_SCORE = 0.05;

struct jmh_state {
	const char *method, *parameters, *mode;
	uint32_t threads;
	double iteration_ns; // 0 if unknown.
	bool is_measuring_fork, fork_is_logged;
	uint32_t fork;
	uint64_t label_ns; // When the open iteration started, or 0.
};

// Numbers follow the locale, which may have other digits and a decimal comma. They have no
// grouping.
static void append_with_plain_numbers(struct buffer *out, const char *text)
{
	// Arabic, Persian, Devanagari, Bengali, Thai, Tibetan, Myanmar, Ol Chiki and N'Ko.
	static const uint32_t zeros[] = {0x660, 0x6f0,  0x966,  0x9e6, 0xe50,
	                                 0xf20, 0x1040, 0x1c50, 0x7c0};
	const uint32_t arabic_decimal_separator = 0x66b;
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t character = utf8_next(&text, end);
		for (size_t i = 0; i < COUNT_OF(zeros); i++)
			if (character >= zeros[i] && character <= zeros[i] + 9)
				character = '0' + character - zeros[i];
		bool is_point = character == ',' || character == arabic_decimal_separator;
		utf8_append(out, is_point ? '.' : character);
	}
}

// The length of the unit that the text starts with, or 0.
static double unit_ns(const char *text)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"ns", 1},     {"us", 1e3},    {"ms", 1e6},     {"s", 1e9},
	             {"min", 60e9}, {"hr", 3600e9}, {"day", 86400e9}};
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (starts_with(text, units[i].name) &&
		    !isalpha((unsigned char)text[strlen(units[i].name)]))
			return units[i].ns;
	return 0;
}

struct score {
	double value; // NAN for one that was too small to print.
	double unit_ns;
	bool is_rate;
};

// Reads the end of a line: "764.599 ns/op", "12.5 ±(99.9%) 0.3 ops/s" or "≈ 10⁻⁶ s/op".
static bool read_score(const char *line, struct score *score)
{
	const char *unit = strrchr(line, ' ');
	if (!unit)
		return false;
	score->is_rate = starts_with(unit, " ops/");
	score->unit_ns = score->is_rate           ? unit_ns(unit + strlen(" ops/"))
	                 : ends_with(unit, "/op") ? unit_ns(unit + 1)
	                                          : 0;
	const char *end = strstr(line, "(99.9%)") ?: unit;
	while (end > line && *end != ' ')
		end--;
	const char *start = end;
	while (start > line && (isdigit((unsigned char)start[-1]) || start[-1] == '.'))
		start--;
	score->value = memchr(start, '.', (size_t)(end - start)) ? strtod(start, NULL) : NAN;
	if (!(score->value > 0 && score->value < 1e30))
		score->value = NAN;
	return score->unit_ns > 0;
}

// Throughput is the sum of all threads, and time per operation is their mean.
static double score_ns_per_op(const struct jmh_state *state, const struct score *score)
{
	return score->is_rate ? MAX_OF(state->threads, 1) * score->unit_ns / score->value
	                      : score->value * score->unit_ns;
}

// "Copy.run (size=1000)".
static void append_name(struct buffer *out, const struct jmh_state *state)
{
	const char *start = strrchr(state->method, '.') ?: state->method;
	while (start > state->method && start[-1] != '.')
		start--;
	buffer_puts(out, start);
	if (state->parameters)
		buffer_putc(out, ' ');
	for (const char *next = state->parameters; next && *next;) {
		bool is_equals = starts_with(next, " = ");
		buffer_append(out, next + is_equals, 1);
		next += is_equals ? strlen(" = ") : 1;
	}
}

static void log_fork(struct jmh_state *state, struct harness_log *log)
{
	AUTO_BUFFER struct buffer name = {0}, variant = {0};
	append_name(&name, state);
	buffer_puts(&variant, state->mode ?: "");
	if (state->threads > 1)
		buffer_printf(&variant, ", %u threads", state->threads);
	struct harness_benchmark benchmark = {&hotspot_jmh, buffer_text(&name), state->method,
	                                      buffer_text(&variant)};
	state->fork = harness_log_fork(log, benchmark, MAX_OF(state->threads, 1));
	state->fork_is_logged = true;
}

// An iteration ends with the first operation that finishes after its time is up. A single shot is
// one operation, whatever time the heading gives. 0 if unknown.
static uint64_t least_length_ns(const struct jmh_state *state, double ns_per_op)
{
	double length_ns = state->iteration_ns;
	if (same_text(state->mode, "ss"))
		length_ns = fmax(ns_per_op, 1);
	else if (!isnan(ns_per_op))
		length_ns = ceil(length_ns / ns_per_op) * ns_per_op;
	return (uint64_t)fmin(length_ns, 1e18);
}

static void end_iteration(struct jmh_state *state, const struct score *score, uint64_t time_ns,
                          struct harness_log *log)
{
	if (!state->fork_is_logged)
		log_fork(state, log);
	if (!(score->value >= COARSE_SCORE))
		harness_log_warn(
			log,
			"JMH printed too few digits for %s, so its time per operation is %s; "
			"choose another unit with JMH's -tu",
			state->method, isnan(score->value) ? "unknown" : "rough");
	double ns_per_op = score_ns_per_op(state, score);
	harness_log_iteration(log,
	                      (struct harness_iteration){
				      .fork = state->fork,
				      .from_ns = state->label_ns,
				      .to_ns = time_ns,
				      .length_ns = least_length_ns(state, ns_per_op),
				      .ns_per_op = ns_per_op,
				      // JMH takes the mean of the rates, not of their inverses.
				      .weight = score->is_rate ? 1 / ns_per_op : 1,
			      });
	state->label_ns = 0;
}

static const char *short_mode(const char *label)
{
	return starts_with(label, "Throughput") ? "thrpt"
	       : starts_with(label, "Average")  ? "avgt"
	       : starts_with(label, "Sampling") ? "sample"
	       : starts_with(label, "Single")   ? "ss"
	                                        : NULL;
}

// "5 iterations, 10 s each" or "5 iterations, single-shot each".
static double read_iteration_ns(const char *text)
{
	const char *time = strstr(text, ", ");
	if (!time)
		return 0;
	char *unit;
	double count = (double)strtoul(time + 1, &unit, 10);
	return count * unit_ns(unit + (*unit == ' '));
}

static bool has_value(const char *line, const char *key, const char **value)
{
	*value = line + strnlen(line, strlen(key));
	return starts_with(line, key);
}

static void read_heading(struct jmh_state *state, const char *line, struct harness_log *log)
{
	const char *value;
	if (has_value(line, "# Measurement: ", &value)) {
		state->iteration_ns = read_iteration_ns(value);
	} else if (has_value(line, "# Threads: ", &value)) {
		state->threads = (uint32_t)MIN_OF(strtoul(value, NULL, 10), MAX_THREADS);
	} else if (has_value(line, "# Benchmark mode: ", &value)) {
		state->mode = short_mode(value);
	} else if (has_value(line, "# Benchmark: ", &value)) {
		state->method = arena_strdup(&log->arena, value);
		state->parameters = NULL;
		state->is_measuring_fork = true;
		state->fork_is_logged = false;
		state->label_ns = 0;
	} else if (has_value(line, "# Parameters: ", &value)) {
		state->parameters = arena_strdup(&log->arena, value);
	} else if (starts_with(line, "# Fork: ") || starts_with(line, "# Warmup Fork: ")) {
		state->is_measuring_fork = starts_with(line, "# Fork: ");
		state->fork_is_logged = false;
		state->label_ns = 0;
	} else if (starts_with(line, "# Warmup Iteration")) {
		state->label_ns = 0;
	}
}

static bool starts_with_label(const char *line)
{
	if (!starts_with(line, "Iteration "))
		return false;
	line += strlen("Iteration ");
	// Digits that the output's encoding lacks become question marks.
	return line[strspn(line, " 0123456789?")] == ':';
}

// In sampling mode the result is the mean of all timed operations, and not of the iterations.
static void read_sampled_mean(struct jmh_state *state, const char *line, struct harness_log *log)
{
	struct score score;
	if (!starts_with(line + strspn(line, " "), "mean = ") || !read_score(line, &score))
		return;
	if (!isnan(score.value))
		log->benchmarks.items[log->forks.items[state->fork].benchmark].ns_per_op =
			score_ns_per_op(state, &score);
	state->is_measuring_fork = false; // Secondary results follow.
}

static void read_line(void *context, const struct output_line *line, struct harness_log *log)
{
	struct jmh_state *state = context;
	if (starts_with(line->text, "# ")) {
		read_heading(state, line->text, log);
		return;
	}
	if (!state->is_measuring_fork)
		return;
	AUTO_BUFFER struct buffer plain = {0};
	append_with_plain_numbers(&plain, line->text);
	const char *text = buffer_text(&plain);
	if (starts_with_label(text))
		state->label_ns = line->first_ns;
	struct score score;
	if (state->label_ns && read_score(text, &score))
		end_iteration(state, &score, line->last_ns, log);
	else if (state->fork_is_logged && same_text(state->mode, "sample"))
		read_sampled_mean(state, text, log);
}

// The method of a nested class is "b.Outer.Inner.run" to JMH and "b.Outer$Inner.run" to the JVM.
static bool is_method(const char *method, const char *function)
{
	for (; *method && (*method == *function || (*method == '.' && *function == '$')); method++)
		function++;
	return !*method && !*function;
}

// A fork runs one benchmark, so any stub in it is that one's: "b.jmh_generated.Copy_run_jmhTest.
// run_avgt_jmhStub".
static enum benchmark_code code_of(const struct harness_benchmark *benchmark, const char *function)
{
	return is_method(benchmark->method, function) ? CODE_OF_METHOD
	       : ends_with(function, "_jmhStub")      ? CODE_OF_STUB
	                                              : CODE_UNRELATED;
}

// Besides the benchmark's method, a stub calls only the harness, the clock, and the @Setup and
// @TearDown methods of Level.Invocation. The method may be inherited or be one of a group, so only
// the stub's name tells which it is: "run" for "run_avgt_jmhStub".
static bool is_set_up(const char *stub, const char *callee)
{
	static const char *const packages[] = {"org.openjdk.jmh.", "java.", "jdk.", "sun."};
	for (size_t i = 0; i < COUNT_OF(packages); i++)
		if (starts_with(callee, packages[i]))
			return false;
	const char *name = strrchr(callee, '.'), *stub_name = strrchr(stub, '.');
	if (!name || !stub_name)
		return false;
	const char *mode_end = strrchr(stub_name, '_');
	const char *name_end = memrchr(stub_name, '_', (size_t)(mode_end - stub_name)) ?: mode_end;
	return strlen(name) != (size_t)(name_end - stub_name) || !starts_with(stub_name, name);
}

// JMH's generator writes this list beside the classes. An archive's names are not compressed.
static bool has_benchmark_list(const char *path)
{
	static const char list[] = "META-INF/BenchmarkList";
	AUTO_FREE char *in_directory = xasprintf("%s/%s", path, list);
	if (!ends_with(path, ".jar"))
		return !access(in_directory, F_OK);
	CLEANUP(input_file_deinit) struct input_file archive = {0};
	struct error *err = input_file_init_regular(&archive, path);
	bool has_list =
		!err && archive.size && memmem(archive.data, archive.size, list, strlen(list));
	error_destroy(err);
	return has_list;
}

// JMH's main class, a build tool that has a plug-in for JMH, or a class path.
static bool is_run_by(const char *word)
{
	static const char *const names[] = {
		"org.openjdk.jmh.Main", "mvn", "mvnw", "gradle", "gradlew", "sbt"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (same_text(path_base_name(word), names[i]))
			return true;
	AUTO_FREE char *paths = xstrdup(word);
	for (char *rest = paths, *path; (path = strsep(&rest, ":"));)
		if (*path && has_benchmark_list(path))
			return true;
	return false;
}

const struct harness_reader hotspot_jmh = {
	.name = "JMH",
	.looks_for = "JMH's '# Benchmark:' and 'Iteration N:' lines",
	.state_size = sizeof(struct jmh_state),
	.read = read_line,
	.code_of = code_of,
	.is_set_up = is_set_up,
	.is_run_by = is_run_by,
};
