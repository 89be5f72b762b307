#include "base/statistics.h"

#include "base/containers/vec.h"

#include <math.h>
#include <string.h>

static const struct interval unknown = {NAN, NAN, NAN};

double mean_of(const double *values, size_t count)
{
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return count ? sum / (double)count : NAN;
}

static int compare_reals(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double sort_for_median(double *values, size_t count)
{
	sort_items(values, count, sizeof(*values), compare_reals);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double robust_variation(const double *values, size_t count)
{
	// Scales a median absolute deviation to a normal distribution's standard deviation.
	const double to_deviation = 1.4826;
	if (count < 2)
		return NAN;
	AUTO_FREE double *sorted =
		memcpy(xcalloc(count, sizeof(*values)), values, count * sizeof(*values));
	double median = sort_for_median(sorted, count);
	for (size_t i = 0; i < count; i++)
		sorted[i] = fabs(sorted[i] - median);
	double deviation = to_deviation * sort_for_median(sorted, count);
	return deviation == 0 ? 0 : deviation / fabs(median);
}

// The probability between -t and t, where t = sqrt(degrees) * tan(angle). For whole degrees of
// freedom it is a finite series (Abramowitz and Stegun, 26.7.3 and 26.7.4).
static double central_probability(double angle, size_t degrees)
{
	bool odd = degrees % 2;
	double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
	for (size_t k = odd ? 3 : 2; k <= degrees; k += 2) {
		sum += term;
		term *= cosine * cosine * (double)(k - 1) / (double)k;
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t_critical(double confidence, size_t degrees_of_freedom)
{
	double low = 0, high = M_PI_2;
	for (int step = 0; step < 60; step++) {
		double middle = (low + high) / 2;
		if (central_probability(middle, degrees_of_freedom) < confidence)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)degrees_of_freedom) * tan(low);
}

static struct interval mean_interval(const double *values, size_t count, double least_variance,
                                     double confidence)
{
	double mean = mean_of(values, count), squares = 0;
	if (count < 2)
		return (struct interval){mean, NAN, NAN};
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	double variance = fmax(squares / (double)(count - 1), least_variance);
	double margin = student_t_critical(confidence, count - 1) * sqrt(variance / (double)count);
	return (struct interval){mean, mean - margin, mean + margin};
}

struct interval paired_ratio_change(const double *base, const double *new_side, size_t count,
                                    double confidence)
{
	AUTO_FREE double *logs = xcalloc(count, sizeof(*logs));
	for (size_t i = 0; i < count; i++) {
		if (!(base[i] > 0 && new_side[i] > 0))
			return unknown;
		logs[i] = log(new_side[i] / base[i]);
	}
	struct interval of_logs = mean_interval(logs, count, 0, confidence);
	return (struct interval){100 * expm1(of_logs.estimate),
	                         100 * expm1(of_logs.low),
	                         100 * expm1(of_logs.high),
	                         count,
	                         confidence,
	                         true};
}

struct interval paired_count_change(const double *base, const double *new_side, size_t count,
                                    double confidence)
{
	double base_mean = mean_of(base, count);
	if (!(base_mean > 0))
		return unknown;
	AUTO_FREE double *differences = xcalloc(count, sizeof(*differences));
	for (size_t i = 0; i < count; i++)
		differences[i] = new_side[i] - base[i];
	// Sample counts are Poisson-distributed, so a count's variance is at least its mean.
	double chance_variance = base_mean + mean_of(new_side, count);
	struct interval change = mean_interval(differences, count, chance_variance, confidence);
	double scale = 100 / base_mean;
	return (struct interval){change.estimate * scale,
	                         fmax(change.low * scale, isnan(change.low) ? NAN : -100),
	                         change.high * scale, count, confidence};
}

double block_weight(size_t base_count, size_t new_count)
{
	return (double)base_count * (double)new_count / (double)(base_count + new_count);
}

// Adds the logarithms' squared deviations from their mean to *squares.
static double mean_logarithm(const double *values, size_t count, double *squares)
{
	double mean = 0;
	for (size_t i = 0; i < count; i++)
		mean += log(values[i]) / (double)count;
	for (size_t i = 0; i < count; i++)
		*squares += pow(log(values[i]) - mean, 2);
	return mean;
}

struct interval blocked_ratio_change(const struct measurement_block *blocks, size_t count,
                                     double confidence)
{
	AUTO_FREE double *shifts = xcalloc(count, sizeof(*shifts));
	double weights = 0, middle = 0, common_shift = 0, squares = 0;
	size_t values = 0;
	for (size_t i = 0; i < count; i++) {
		const struct measurement_block *block = &blocks[i];
		double weight = block_weight(block->base_count, block->new_count);
		shifts[i] = mean_logarithm(block->new_side, block->new_count, &squares);
		shifts[i] -= mean_logarithm(block->base, block->base_count, &squares);
		common_shift += weight * shifts[i];
		middle += weight * log(mean_of(block->new_side, block->new_count) /
		                       mean_of(block->base, block->base_count));
		weights += weight;
		values += block->base_count + block->new_count;
	}
	if (!count || !isfinite(common_shift))
		return unknown;
	middle /= weights;
	// Blocks that disagree about the change add to the noise.
	for (size_t i = 0; i < count; i++)
		squares += block_weight(blocks[i].base_count, blocks[i].new_count) *
		           pow(shifts[i] - common_shift / weights, 2);
	size_t degrees = values - count - 1;
	double margin = degrees ? student_t_critical(confidence, degrees) *
	                                  sqrt(squares / (double)degrees / weights)
	                        : NAN;
	return (struct interval){100 * expm1(middle), 100 * expm1(middle - margin),
	                         100 * expm1(middle + margin)};
}

static double margin_per_deviation(double confidence, size_t pairs)
{
	return student_t_critical(confidence, pairs - 1) / sqrt((double)pairs);
}

struct interval interval_with_pairs(struct interval change, size_t pairs)
{
	double shrink = margin_per_deviation(change.confidence, pairs) /
	                margin_per_deviation(change.confidence, change.pairs);
	change.pairs = pairs;
	if (change.is_of_ratios) {
		double middle = log1p(change.estimate / 100);
		double margin = (log1p(change.high / 100) - middle) * shrink;
		change.low = 100 * expm1(middle - margin);
		change.high = 100 * expm1(middle + margin);
	} else {
		double margin = (change.high - change.estimate) * shrink;
		change.low = fmax(change.estimate - margin, -100);
		change.high = change.estimate + margin;
	}
	return change;
}
