// Functions that are left by longjmp, or that jump through a table of labels. Calls the named one
// 100 times.
#include <setjmp.h>
#include <string.h>

#define KEPT __attribute__((noinline, used))

static volatile long sink;
static jmp_buf way_out;

KEPT static void work(int amount)
{
	sink += amount;
}

KEPT static void sometimes_escape(int i)
{
	if (i % 7 == 0)
		longjmp(way_out, 1);
}

KEPT static void looping(int i)
{
	for (int round = 0; round < i % 4 + 1; round++) {
		if (round & 1)
			work(round);
		sometimes_escape(i + round);
	}
	sink++;
}

KEPT static void branching(int i)
{
	if (i & 1)
		work(1);
	sometimes_escape(i);
	if (i & 2)
		work(2);
	sometimes_escape(i + 1);
	if (i & 4)
		work(3);
	sink++;
}

KEPT static void catching(int i)
{
	if (setjmp(way_out))
		work(1);
	else
		sometimes_escape(i);
	sink++;
}

KEPT static void threaded(int i)
{
	static void *const steps[] = {&&first, &&second, &&last};
	goto *steps[i % 3];
first:
	work(1);
	goto *steps[1 + i % 2];
second:
	work(2);
last:
	sink++;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(int);
	} cases[] = {{"looping", looping},
	             {"branching", branching},
	             {"catching", catching},
	             {"threaded", threaded}};
	for (volatile size_t k = 0; argc == 2 && k < sizeof(cases) / sizeof(*cases); k++)
		for (volatile int i = 0; i < 100 && !strcmp(argv[1], cases[k].name); i++)
			if (!setjmp(way_out))
				cases[k].run(i);
	return 0;
}
