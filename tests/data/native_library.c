// Built in several ways by test_native_file, which needs these kinds of symbol.
int elsewhere(int value);

static inline __attribute__((always_inline)) int inner(int value)
{
	return elsewhere(value * 3) + 1;
}

static inline __attribute__((always_inline)) int middle(int value)
{
	return inner(value + 7) ^ value;
}

static __attribute__((noinline)) int hidden(int value)
{
	return middle(value) * middle(value >> 2);
}

int __internal_name(int value)
{
	return hidden(value) + 2;
}

int api(int value) __attribute__((weak, alias("__internal_name")));

__asm__(".text\n"
        "label:\n"
        "nop; nop; nop; nop\n"
        ".type outer, %function\n"
        "outer: nop\n"
        ".type nested, %function\n"
        "nested: nop\n"
        ".size nested, . - nested\n"
        "tail: nop\n"
        ".size outer, . - outer\n"
        "nop; nop; nop; nop\n");
