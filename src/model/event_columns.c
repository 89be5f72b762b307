#include "model/event_columns.h"

#include "base/containers/sort.h"
#include "base/text.h"
#include "model/profile.h"

static uint64_t place(uint32_t compilation, uint32_t offset)
{
	return (uint64_t)compilation << 32 | offset;
}

static size_t count_before(const struct event_column *column, uint64_t limit)
{
	const struct event_hit *hits = column->hits.items;
	return COUNT_LEADING(i, column->hits.count,
	                     place(hits[i].compilation, hits[i].offset) < limit);
}

// Adds up the hits from the first place up to the second, which is left out.
static struct amount amount_between(const struct event_column *column, uint64_t from, uint64_t to)
{
	struct amount sum = column->total.samples < 0 ? UNKNOWN_AMOUNT : (struct amount){0};
	for (size_t i = count_before(column, from), end = count_before(column, to); i < end; i++)
		sum = amount_add(sum, AMOUNT_OF(&column->hits.items[i]));
	return sum;
}

const struct event_hit *event_hits_in(const struct event_column *column, uint32_t compilation,
                                      size_t *count)
{
	size_t first = count_before(column, place(compilation, 0));
	*count = count_before(column, place(compilation + 1, 0)) - first;
	return *count ? &column->hits.items[first] : NULL;
}

static struct event_shares shares_between(const struct profile *profile, uint64_t from, uint64_t to)
{
	struct event_shares shares = {0};
	vec_each(column, &profile->columns) {
		struct amount own = amount_between(column, from, to);
		shares.of[shares.count++] =
			(struct event_share){column->name, own.samples, own.weight,
		                             percent_of(own.weight, column->total.weight)};
	}
	return shares;
}

struct event_shares profile_event_shares(const struct profile *profile)
{
	return shares_between(profile, 0, UINT64_MAX);
}

struct event_shares function_event_shares(struct profile *profile, uint32_t id)
{
	const struct function *function = profile_function(profile, id);
	return shares_between(profile, place(function->first_compilation, 0),
	                      place(function->first_compilation + function->compilation_count, 0));
}

struct event_shares compilation_event_shares(const struct profile *profile, uint32_t id)
{
	return shares_between(profile, place(id, 0), place(id + 1, 0));
}

struct event_shares empty_event_shares(const struct profile *profile)
{
	return shares_between(profile, 0, 0);
}

struct event_shares hit_event_shares(const struct profile *profile, size_t column,
                                     const struct event_hit *hit)
{
	struct event_shares shares = empty_event_shares(profile);
	shares.of[column].samples = hit->samples;
	shares.of[column].weight = hit->weight;
	shares.of[column].percent =
		percent_of(hit->weight, profile->columns.items[column].total.weight);
	return shares;
}

struct event_shares code_event_shares(const struct profile *profile, uint32_t compilation,
                                      uint32_t offset, uint32_t size)
{
	uint64_t from = place(compilation, offset);
	struct event_shares shares = shares_between(profile, from, from + size);
	for (uint32_t i = 0; i < shares.count; i++) {
		// Most instructions have no samples, and then there is no need to add up the whole.
		if (shares.of[i].samples > 0)
			shares.of[i].percent = percent_of(shares.of[i].weight,
			                                  amount_between(&profile->columns.items[i],
			                                                 place(compilation, 0),
			                                                 place(compilation + 1, 0))
			                                          .weight);
	}
	return shares;
}

void event_shares_add(struct event_shares *sum, const struct event_shares *more)
{
	sum->count = more->count;
	for (uint32_t i = 0; i < more->count; i++) {
		const struct event_share *a = &sum->of[i], *b = &more->of[i];
		sum->of[i] = (struct event_share){b->name, count_add(a->samples, b->samples),
		                                  count_add(a->weight, b->weight),
		                                  a->percent + b->percent};
	}
}

double event_shares_peak(const struct event_shares *shares)
{
	double peak = 0;
	for (uint32_t i = 0; shares && i < shares->count; i++)
		peak = fmax(peak, shares->of[i].percent);
	return peak;
}

// Brings the column of that name to that place, adding it as unknown if the profile lacks it.
static void put_column_at(struct profile *profile, size_t index, const char *name)
{
	size_t found = index;
	while (found < profile->columns.count &&
	       !same_text(profile->columns.items[found].name, name))
		found++;
	if (found == profile->columns.count)
		vec_push(&profile->columns,
		         (struct event_column){profile_intern(profile, name), UNKNOWN_AMOUNT});
	struct event_column moved = profile->columns.items[found];
	profile->columns.items[found] = profile->columns.items[index];
	profile->columns.items[index] = moved;
}

void event_columns_unite(struct profile *a, struct profile *b)
{
	for (size_t i = 0; i < MAX_OF(a->columns.count, b->columns.count) && i < MAX_EVENT_COLUMNS;
	     i++) {
		if (i < a->columns.count)
			put_column_at(b, i, a->columns.items[i].name);
		else
			put_column_at(a, i, b->columns.items[i].name);
	}
	while (b->columns.count > MAX_EVENT_COLUMNS) {
		vec_deinit(&vec_last(&b->columns)->hits);
		b->columns.count--;
	}
}
