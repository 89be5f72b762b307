// Spends its time in a library function, which it calls through the PLT or the GOT.
#include "pace.h"

#include <stdlib.h>

int main(void)
{
	unsigned seed = 1;
	while (paced_cpu_ms() < 250)
		for (int i = 0; i < 100000; i++)
			rand_r(&seed);
	return 0;
}
