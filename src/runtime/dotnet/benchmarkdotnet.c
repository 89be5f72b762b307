// Reads the output of BenchmarkDotNet. The facts are from its Engine.cs, Measurement.cs and
// BenchmarkRunnerClean.cs at commit 5995bf68f, and from logs of versions 0.13 to 0.15.
//
//	// Benchmark: Bench.Copy: DefaultJob [Size=1000]
//	// Launch: 1 / 1
//	// Execute: dotnet 1a2b.dll --benchmarkName "Name.Space.Bench.Copy(Size: 1000)" ...
//	WorkloadWarmup   1: 8192000 op, 562689882.00 ns, 68.6877 ns/op
//	WorkloadActual   1: 8192000 op, 552029939.00 ns, 67.3865 ns/op
//	WorkloadResult   1: 8192000 op, 552004521.00 ns, 67.3834 ns/op
//	// Benchmark Process 17356 has exited with code 0.
//
// A line is printed after its iteration's clean-up and a forced collection. The results repeat the
// actual iterations, less the harness's overhead and without outliers, and the summary's mean is
// theirs. A benchmark that runs in the harness's own process has no "Execute" and "Process" lines.
#include "base/text.h"
#include "bench/harness.h"
#include "runtime/dotnet/dotnet.h"

#include <ctype.h>

// A benchmark that this run of the harness has announced.
struct heading {
	const char *text;
	const struct heading *earlier;
};

struct reader_state {
	const struct heading *headings;
	const char *name, *method, *job;
	bool fork_is_logged, has_results;
	uint32_t fork;
	uint64_t previous_ns; // When the harness last printed a line of its own.
};

// Notes the heading, and returns how often it has come. Parameters that print alike, such as two
// arrays of one length, give different benchmarks one heading.
static unsigned count_heading(struct reader_state *state, const char *text, struct arena *arena)
{
	struct heading *added = arena_new(arena, struct heading, 1);
	*added = (struct heading){arena_strdup(arena, text), state->headings};
	state->headings = added;
	unsigned count = 0;
	for (const struct heading *heading = added; heading; heading = heading->earlier)
		count += same_text(heading->text, text);
	return count;
}

// An unnamed job is "Job-ABCDEF(Runtime=.NET 8.0)". Until June 2025 the letters differed in every
// run (JobIdGenerator.cs), so only what is in the brackets can pair the benchmarks of two runs.
static const char *stable_job_name(const char *job, size_t length, struct arena *arena)
{
	const size_t id_length = strlen("Job-ABCDEF");
	if (starts_with(job, "Job-") && length > id_length + 1 && job[id_length] == '(')
		return arena_strndup(arena, job + id_length + 1, length - id_length - strlen("()"));
	return arena_strndup(arena, job, length);
}

// "Bench.Copy: DefaultJob [Size=1000]". A description stands in quotes and may hold anything:
// "Bench.'Copy: fast': Job-ABCDEF(IterationCount=5)".
static void begin_benchmark(struct reader_state *state, const char *text, struct harness_log *log)
{
	const char *colon = strstr(text, ": "), *quote = strstr(text, ".'");
	if (colon && quote && quote < colon && strstr(quote, "': "))
		colon = strstr(quote, "': ") + 1;
	*state = (struct reader_state){state->headings};
	if (!colon)
		return;
	const char *job = colon + strlen(": ");
	const char *parameters = ends_with(job, "]") ? strstr(job, " [") : NULL;
	state->method = arena_strndup(&log->arena, text, (size_t)(colon - text));
	state->job = stable_job_name(job, parameters ? (size_t)(parameters - job) : strlen(job),
	                             &log->arena);
	state->name = !parameters ? state->method
	                          : arena_printf(&log->arena, "%s (%.*s)", state->method,
	                                         (int)(strlen(parameters) - strlen(" []")),
	                                         parameters + strlen(" ["));
	unsigned count = count_heading(state, text, &log->arena);
	if (count > 1)
		state->name = arena_printf(&log->arena, "%s #%u", state->name, count);
}

// Only the command line has the method's full name.
static void read_command(struct reader_state *state, const char *text, struct harness_log *log)
{
	const char *name = strstr(text, "--benchmarkName ");
	if (!name)
		return;
	name += strlen("--benchmarkName ");
	name += *name == '"';
	state->method = arena_strndup(&log->arena, name, strcspn(name, "(\" "));
}

// "17356 has exited with code 0."
static void read_exit(struct reader_state *state, const char *text, struct harness_log *log)
{
	char *rest;
	uint32_t pid = (uint32_t)strtoul(text, &rest, 10);
	if (!starts_with(rest, " has exited") || !state->name)
		return;
	if (state->fork_is_logged)
		log->forks.items[state->fork].pid = pid;
	if (!state->has_results)
		harness_log_warn(log, "the benchmark '%s' ended without a result%s", state->name,
		                 state->fork_is_logged
		                         ? "; its figure is the mean of the iterations that ran"
		                         : "");
}

static void read_comment(struct reader_state *state, const char *text, struct harness_log *log)
{
	if (starts_with(text, "Benchmark: "))
		begin_benchmark(state, text + strlen("Benchmark: "), log);
	else if (starts_with(text, "Execute: "))
		read_command(state, text, log);
	else if (starts_with(text, "Benchmark Process "))
		read_exit(state, text + strlen("Benchmark Process "), log);
	else if (starts_with(text, "***** BenchmarkRunner: Start"))
		state->headings = NULL;
	else if (starts_with(text, "Launch: "))
		state->fork_is_logged = state->has_results = false;
	// A diagnoser repeats the run under its own profiler, and the summary leaves that out.
	else if (starts_with(text, "Run, Diagnostic"))
		state->name = NULL;
}

struct measurement {
	double operations, ns;
};

// What follows the stage's name: "   1: 8192000 op, 552029939.00 ns, 67.3865 ns/op". The numbers do
// not follow the locale.
static bool read_measurement(const char *text, struct measurement *out)
{
	text += strspn(text, " 0123456789");
	if (!starts_with(text, ": "))
		return false;
	char *end;
	out->operations = strtod(text + strlen(": "), &end);
	if (!starts_with(end, " op, "))
		return false;
	out->ns = strtod(end + strlen(" op, "), &end);
	return starts_with(end, " ns") && out->operations >= 1 && out->ns >= 0 && out->ns < 1e18;
}

static void log_iteration(struct reader_state *state, struct measurement measurement,
                          uint64_t time_ns, struct harness_log *log)
{
	if (!state->fork_is_logged || state->has_results) {
		struct harness_benchmark benchmark = {&dotnet_benchmarkdotnet, state->name,
		                                      state->method, state->job};
		state->fork = harness_log_fork(log, benchmark, 1);
	}
	state->fork_is_logged = true;
	state->has_results = false;
	harness_log_iteration(log, (struct harness_iteration){
					   .fork = state->fork,
					   .from_ns = state->previous_ns,
					   .to_ns = time_ns,
					   .length_ns = MAX_OF((uint64_t)measurement.ns, 1),
					   .ns_per_op = measurement.ns / measurement.operations,
					   .weight = 1,
				   });
}

static void read_line(void *context, const struct output_line *line, struct harness_log *log)
{
	struct reader_state *state = context;
	const char *text = line->text, *after_stage = text;
	while (isalpha((unsigned char)*after_stage))
		after_stage++;
	struct measurement measurement;
	if (starts_with(text, "// ")) {
		read_comment(state, text + strlen("// "), log);
	} else if (!state->name || !read_measurement(after_stage, &measurement)) {
		return;
	} else if (starts_with(text, "WorkloadActual")) {
		log_iteration(state, measurement, line->last_ns, log);
	} else if (starts_with(text, "WorkloadResult") && state->fork_is_logged) {
		mean_add(&log->forks.items[state->fork].result,
		         measurement.ns / measurement.operations, 1);
		state->has_results = true;
	}
	state->previous_ns = line->last_ns;
}

// The harness says "Bench.Copy" or "Name.Space.Bench.Copy", and the runtime
// "Name.Space.Bench::Copy". A nested class follows a plus sign in either.
static bool is_method(const char *method, const char *function)
{
	const char *wanted = method + strlen(method), *found = function + strlen(function);
	while (wanted > method && found > function) {
		wanted--;
		found--;
		if (*wanted == '.' && *found == ':' && found > function && found[-1] == ':')
			found--;
		else if (*wanted != *found && !(*wanted == '.' && *found == '+'))
			return false;
	}
	return wanted == method && (found == function || found[-1] == '.' || found[-1] == '+');
}

// The body of an async method or an iterator is compiled as "Bench+<Copy>d__3::MoveNext". Returns
// "Bench::Copy" for that, and else NULL.
static char *method_of_state_machine(const char *function)
{
	const char *start = strstr(function, "+<"), *end = start ? strstr(start, ">d__") : NULL;
	if (!end || !ends_with(end, "::MoveNext"))
		return NULL;
	return xasprintf("%.*s::%.*s", (int)(start - function), function,
	                 (int)(end - start - (int)strlen("+<")), start + strlen("+<"));
}

// The generated class's loops are WorkloadActionUnroll and WorkloadActionNoUnroll, and
// __WorkloadCore for an async benchmark (RunnableConstants.cs).
static enum benchmark_code code_of(const struct harness_benchmark *benchmark, const char *function)
{
	AUTO_FREE char *as_written = method_of_state_machine(function);
	function = as_written ?: function;
	if (is_method(benchmark->method, function))
		return CODE_OF_METHOD;
	return strstr(function, "::WorkloadAction") || ends_with(function, "::__WorkloadCore")
	               ? CODE_OF_STUB
	               : CODE_UNRELATED;
}

const struct harness_reader dotnet_benchmarkdotnet = {
	.name = "BenchmarkDotNet",
	.looks_for = "BenchmarkDotNet's '// Benchmark:' and 'WorkloadActual N:' lines",
	.state_size = sizeof(struct reader_state),
	.read = read_line,
	.code_of = code_of,
};
