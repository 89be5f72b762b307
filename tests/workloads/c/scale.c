// Built with -DFACTOR=N. `bias` is a variable, so what its file holds says nothing of its value.
#include <stdio.h>

#ifndef FACTOR
#define FACTOR 0.625
#endif

double bias = 9.5;

__attribute__((noinline)) double scale(double x, long rounds)
{
	for (long i = 0; i < rounds; i++)
		x = x * FACTOR + 3.1;
	return x + bias;
}

int main(int argc, char **argv)
{
	(void)argv;
	bias = argc;
	printf("%g\n", scale(argc, 200000000L * argc));
	return 0;
}
