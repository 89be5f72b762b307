// Exceptions and a switch, with counts known by construction.
#include <cstdio>
#include <stdexcept>

namespace checks
{

__attribute__((noinline)) void check(int i)
{
	if (i % 10 == 0)
		throw std::runtime_error("a multiple of ten");
}

__attribute__((noinline)) int retry(int times)
{
	int sum = 0;
	for (int i = 0; i < times; i++) {
		try {
			check(i);
			sum += i;
		} catch (const std::exception &) {
			sum--;
		}
	}
	return sum;
}

} // namespace checks

__attribute__((noinline)) int pick(int which, int value)
{
	switch (which) {
	case 0:
		return value * 3;
	case 1:
		return value + 7;
	case 2:
		return value ^ 55;
	case 3:
		return value / 3;
	case 4:
		return value - 9;
	case 5:
		return value << 2;
	default:
		return 0;
	}
}

int main(int argc, char **)
{
	int sum = checks::retry(100 * argc);
	for (int i = 0; i < 70 * argc; i++)
		sum += pick(i % 7, i);
	std::printf("%d\n", sum);
}
