// Lays the debug counters out as OpenJ9 does.

#include "counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct row {
	const struct counter *counter;
	struct row *parent;
	int64_t total;
	size_t counting_children; // Those that are not zero.
	int64_t child_total; // Of one of them.
};

struct section {
	size_t count;
	struct row *rows; // By the counters' numbers.
	struct row **sorted, **spare;
};

struct output {
	jitscope_write_fn *write;
	void *context;
	bool stopped;
	size_t length;
	char text[1024];
};

static void flush(struct output *out)
{
	if (!out->stopped && out->length)
		out->stopped = out->write(out->context, out->text, out->length) != 0;
	out->length = 0;
}

static void put_char(struct output *out, char c)
{
	if (out->length == sizeof(out->text))
		flush(out);
	out->text[out->length++] = c;
}

static void put_text(struct output *out, const char *text)
{
	while (*text)
		put_char(out, *text++);
}

static void put_integer(struct output *out, int width, int64_t value)
{
	char text[32];
	snprintf(text, sizeof(text), "%*" PRId64, width, value);
	put_text(out, text);
}

// As "%8.2f", but with a point whatever locale the host has set.
static void put_decimal(struct output *out, double value)
{
	char text[64];
	int length = snprintf(text, sizeof(text), "%.2f", value);
	int whole = (int)strspn(text, "-0123456789");
	for (int width = whole + 3; width < 8; width++)
		put_char(out, ' ');
	for (int i = 0; i < whole; i++)
		put_char(out, text[i]);
	put_char(out, '.');
	put_text(out, text + length - 2);
}

static bool take_snapshot(struct section *section, const struct counter_group *group,
                          struct pool *scratch)
{
	section->count = group->count;
	section->rows = POOL_NEW(scratch, struct row, group->count);
	section->sorted = jitscope_pool_array(scratch, group->count, sizeof(void *));
	section->spare = jitscope_pool_array(scratch, group->count, sizeof(void *));
	if (scratch->failed)
		return false;
	for (const struct counter *counter = group->newest; counter; counter = counter->older) {
		struct row *row = section->sorted[counter->number] =
			&section->rows[counter->number];
		row->counter = counter;
		row->total = (int64_t)(row->total + counter_own(counter));
		if (!counter->parent)
			continue;
		row->parent = &section->rows[counter->parent->number];
		if (counter->adds_to_parent)
			row->parent->total = (int64_t)((uint64_t)row->parent->total + row->total);
		if (row->total) {
			row->parent->counting_children++;
			row->parent->child_total = row->total;
		}
	}
	return true;
}

static size_t field_length(const struct counter *counter, size_t start)
{
	size_t end = start;
	while (end < counter->length && !strchr("/:.=", counter->name[end]))
		end++;
	return end - start;
}

// Field by field. From an `=` to the next `/` or `:` they are numbers, so the shorter is less.
static int compare_names(const struct counter *a, const struct counter *b)
{
	bool numeric = false;
	for (size_t at = 0;; at++) {
		size_t a_length = field_length(a, at), b_length = field_length(b, at);
		int by_length = (a_length > b_length) - (a_length < b_length);
		int by_text =
			memcmp(a->name + at, b->name + at, by_length < 0 ? a_length : b_length);
		if (by_length || by_text)
			return (numeric && by_length) || !by_text ? by_length : by_text;
		at += a_length;
		if (at == a->length || at == b->length)
			return (at < a->length) - (at < b->length);
		if (a->name[at] != b->name[at])
			return a->name[at] - b->name[at];
		if (a->name[at] != '.')
			numeric = a->name[at] == '=';
	}
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

// A merge sort, since qsort would allocate behind the host's back.
static void sort_rows(struct section *section)
{
	for (size_t run = 1; run < section->count; run *= 2) {
		struct row **from = section->sorted, **to = section->spare;
		for (size_t at = 0; at < section->count;) {
			size_t middle = smaller(at + run, section->count);
			size_t end = smaller(middle + run, section->count);
			for (size_t left = at, right = middle; at < end; at++) {
				bool take_left =
					right == end ||
					(left < middle && compare_names(from[left]->counter,
				                                        from[right]->counter) < 0);
				to[at] = from[take_left ? left++ : right++];
			}
		}
		section->sorted = to;
		section->spare = from;
	}
}

static void put_ratio(struct output *out, int64_t count, int64_t ancestor)
{
	if (!ancestor) {
		put_text(out, "     ---   |");
		return;
	}
	double ratio = (double)count / (double)ancestor;
	bool as_percent = ratio > -1.1 && ratio < 1.1;
	put_char(out, ' ');
	put_decimal(out, as_percent ? 100 * ratio : ratio);
	put_text(out, as_percent ? "% |" : "  |");
}

static void put_row(struct output *out, const struct section *section, size_t index, size_t width)
{
	const struct row *row = section->sorted[index];
	put_integer(out, 3, (int64_t)index);
	put_text(out, ": ");
	for (size_t i = 0; i < width; i++) {
		unsigned char c = i < row->counter->length ? row->counter->name[i] : ' ';
		put_char(out, (char)(c < ' ' || c == 0x7f ? '?' : c));
	}
	put_text(out, " | ");
	put_integer(out, 12, row->total);
	put_text(out, " | ");

	size_t depth = 0;
	for (struct row *ancestor = row->parent; ancestor; ancestor = ancestor->parent)
		section->spare[depth++] = ancestor;
	while (depth)
		put_ratio(out, row->total, section->spare[--depth]->total);
	put_text(out, "  __ ");
	put_integer(out, 3, (int64_t)index);
	put_text(out, " __\n");
}

static void put_section(struct output *out, struct section *section, const char *heading)
{
	if (!section->count)
		return;
	put_text(out, heading);
	sort_rows(section);
	size_t width = 0;
	for (size_t i = 0; i < section->count; i++)
		if (section->rows[i].total && section->rows[i].counter->length > width)
			width = section->rows[i].counter->length;
	for (size_t i = 0; i < section->count && !out->stopped; i++) {
		const struct row *row = section->sorted[i];
		bool repeats_child = row->counting_children == 1 && row->child_total == row->total;
		if (row->total && !repeats_child)
			put_row(out, section, i, width);
	}
}

enum jitscope_status jitscope_counters_report(struct jitscope_counters *counters,
                                              jitscope_write_fn *write, void *context)
{
	if (!write)
		return JITSCOPE_INVALID_ARGUMENT;
	if (!counters)
		return JITSCOPE_OK;
	struct pool scratch = pool_like(&counters->pool);
	struct section statics, dynamics;
	pthread_mutex_lock(&counters->lock);
	bool taken = take_snapshot(&statics, &counters->groups[JITSCOPE_STATIC], &scratch) &&
	             take_snapshot(&dynamics, &counters->groups[JITSCOPE_DYNAMIC], &scratch);
	pthread_mutex_unlock(&counters->lock);

	struct output out = {write, context};
	if (taken) {
		put_section(&out, &statics, "\n== Static debug counters ==\n");
		put_section(&out, &dynamics, "\n== Dynamic debug counters ==\n");
		flush(&out);
	}
	jitscope_pool_release(&scratch);
	return !taken ? JITSCOPE_NO_MEMORY : out.stopped ? JITSCOPE_STOPPED : JITSCOPE_OK;
}
