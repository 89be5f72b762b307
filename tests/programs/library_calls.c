// Spends its time in a library function, which it calls through the PLT or the GOT.
#include <stdlib.h>
#include <time.h>

int main(void)
{
	unsigned seed = 1;
	while (clock() < CLOCKS_PER_SEC / 4)
		for (int i = 0; i < 100000; i++)
			rand_r(&seed);
	return 0;
}
