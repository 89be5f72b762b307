// Functions without a frame, whose caller is known only from the link register.
// Usage: leaves CALLS, which is how often `parent` calls each.
#include <stdlib.h>

#define KEEP __attribute__((noipa))

enum {
	TRIPS = 64
};

static volatile unsigned long sink;

KEEP static void store(unsigned long x)
{
	sink = x;
}

KEEP static void tail_leaf(int trips)
{
	unsigned long x = sink;
	while (trips--)
		x = (x ^ x >> 7) * 31;
	store(x);
}

#define CASE(n) \
	case n: \
		sink = sink * (2 * (n) + 3) + (n); \
		break;
#define FOUR_CASES(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)

// The switch becomes a jump table. Each case runs once in sixteen trips.
KEEP static void table_leaf(int trips)
{
	for (int i = 0; i < trips; i++)
		switch (i & 15) {
			FOUR_CASES(0)
			FOUR_CASES(4)
			FOUR_CASES(8)
			FOUR_CASES(12)
		}
}

KEEP static double scale(double x, int trips)
{
	while (trips--)
		x = x * 0.625 + 3.1;
	return x;
}

// A sample's copy of the stack ends in this frame, at the first page that was never touched.
KEEP static void parent(int calls)
{
	volatile char untouched[24 << 10];
	untouched[0] = 0;
	while (calls--) {
		tail_leaf(TRIPS);
		table_leaf(TRIPS);
		sink += (unsigned long)scale(untouched[0], TRIPS);
	}
}

int main(int argc, char **argv)
{
	parent(atoi(argv[1]));
	return argc != 2;
}
