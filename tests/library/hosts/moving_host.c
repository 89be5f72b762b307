// Runs a loop, moves it, runs it there for as long, and then dies without closing its dump.
#include <jitscope.h>

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// Counts its argument down, after a prologue of no-ops that has no line.
enum {
	PROLOGUE = 0x50
};
#ifdef __aarch64__
static const uint32_t nop = 0xd503201f, loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
static const uint32_t nop = 0x90909090;
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif

static void put_code(char *code)
{
	for (int at = 0; at < PROLOGUE; at += sizeof(nop))
		memcpy(code + at, &nop, sizeof(nop));
	memcpy(code + PROLOGUE, loop, sizeof(loop));
	__builtin___clear_cache(code, code + PROLOGUE + sizeof(loop));
}

static void run(char *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		((void (*)(long))code)(5000000);
}

int main(void)
{
	struct jitscope_jitdump *dump;
	char *first = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (first == MAP_FAILED || jitscope_jitdump_open(NULL, &dump))
		return 1;
	struct jitscope_code code = {.size = sizeof(code),
	                             .name = "spin",
	                             .tier = "Optimized",
	                             .address = (uintptr_t)first,
	                             .code_size = PROLOGUE + sizeof(loop),
	                             .lines = &(struct jitscope_line){PROLOGUE, 42, "spin.x"},
	                             .line_count = 1,
	                             .records = &(struct jitscope_record){1000, 3, "own"},
	                             .record_count = 1};
	uint64_t index;
	put_code(first);
	if (jitscope_jitdump_load(dump, &code, &index))
		return 1;
	run(first);

	char *second = first + 2048;
	put_code(second);
	if (jitscope_jitdump_move(dump, index, code.address, (uintptr_t)second, code.code_size))
		return 1;
	run(second);
	return raise(SIGKILL);
}
