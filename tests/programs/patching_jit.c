// A JIT that changes its code while it runs, for x86-64. With the argument "map" it lists the code
// in a perf map; otherwise nothing describes it. Each phase takes the same processor time.
//
//   replaced  a loop that adds, overwritten by one that multiplies
//   patched   a loop whose call goes first to `first`, then to `second`
#include "pace.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	REPLACED = 0,
	PATCHED = 64,
	FIRST = 128,
	SECOND = 192,
	PHASE_MS = 300,
};

// L: add eax, edi; nop; dec edi; jne L; ret
static const uint8_t adds[] = {0x01, 0xf8, 0x90, 0xff, 0xcf, 0x75, 0xf9, 0xc3};
// L: imul eax, edi; dec edi; jne L; ret
static const uint8_t multiplies[] = {0x0f, 0xaf, 0xc7, 0xff, 0xcf, 0x75, 0xf9, 0xc3};
// push rbp; mov rbp, rsp; L: call first; dec edi; jne L; pop rbp; ret
static const uint8_t calls[] = {0x55, 0x48, 0x89, 0xe5, 0xe8, FIRST - PATCHED - 9, 0, 0, 0, 0xff,
                                0xcf, 0x75, 0xf7, 0x5d, 0xc3};
// bswap eax; mov ecx, 16; L: bswap eax; dec ecx; jne L; ret
// Some processors hardly ever take an interrupt in a function of a few instructions.
static const uint8_t leaf[] = {0x0f, 0xc8, 0xb9, 16,   0,    0,    0,
                               0x0f, 0xc8, 0xff, 0xc9, 0x75, 0xfa, 0xc3};

static void run_phase(uint8_t *code)
{
	void (*function)(int);
	memcpy(&function, &code, sizeof(function));
	for (int64_t end = paced_cpu_ms() + PHASE_MS; paced_cpu_ms() < end;)
		function(1000000);
}

static void write_map(const uint8_t *memory)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (!map)
		return;
	fprintf(map, "%p %zx replaced\n", memory + REPLACED, sizeof(adds));
	fprintf(map, "%p %zx patched\n", memory + PATCHED, sizeof(calls));
	fprintf(map, "%p %zx first\n", memory + FIRST, sizeof(leaf));
	fprintf(map, "%p %zx second\n", memory + SECOND, sizeof(leaf));
	fclose(map);
	puts(path);
}

int main(int argc, char **argv)
{
	uint8_t *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	if (argc > 1 && !strcmp(argv[1], "map"))
		write_map(memory);
	memcpy(memory + REPLACED, adds, sizeof(adds));
	run_phase(memory + REPLACED);
	memcpy(memory + REPLACED, multiplies, sizeof(multiplies));
	run_phase(memory + REPLACED);

	memcpy(memory + PATCHED, calls, sizeof(calls));
	memcpy(memory + FIRST, leaf, sizeof(leaf));
	memcpy(memory + SECOND, leaf, sizeof(leaf));
	run_phase(memory + PATCHED);
	memory[PATCHED + 5] = SECOND - PATCHED - 9;
	run_phase(memory + PATCHED);
	return 0;
}
