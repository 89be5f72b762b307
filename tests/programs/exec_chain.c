// exec_chain PLAIN PRIVILEGED COUNT: two copies of this program, the second set-group-ID, execute
// each other COUNT times. Prints the count that was left whenever the second lacks its privilege.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long left = strtol(argv[3], NULL, 10);
	if (!strcmp(argv[0], argv[2]) && getegid() == getgid())
		dprintf(STDOUT_FILENO, "no privilege at %ld\n", left);
	if (!left || setregid(getgid(), getgid()))
		return puts(left ? "failed" : "done") < 0;
	// The kernel copies arguments before it looks for a tracer, so long ones make a hit likely.
	static char padding[100000], count[32];
	memset(padding, 'x', sizeof(padding) - 1);
	snprintf(count, sizeof(count), "%ld", left - 1);
	char *next = argv[1 + left % 2];
	execl(next, next, argv[1], argv[2], count, padding, padding, padding, padding, NULL);
	return 1;
}
