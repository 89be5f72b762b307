// Turns source text into one flow graph per function.
//
//   program    = { "array" NAME "[" NUMBER "]" ";" | "fn" NAME "(" names ")" block }
//   statement  = "if" condition block [ "else" block ] | "while" condition block
//              | "try" block "catch" NAME block | ( "return" | "throw" | "print" ) expression ";"
//              | NAME [ "[" expression "]" ] "=" expression ";" | NAME "(" expressions ")" ";"
//   condition  = expression ( "<" | "<=" | ">" | ">=" | "==" | "!=" ) expression
//   expression = numbers, variables, elements and calls, joined by & ^, then >>, then + -, then *
//
// Names are declared before they are used; a variable by assigning to it. `#` starts a comment.
#include "tiered.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
	OUT_OF_BOUNDS = -1, // What a failed bounds check throws.
	MAX_NESTING = 200,
};

struct name {
	const char *text;
	int slot;
	int64_t *elements, length; // Of an array.
	struct function *function;
};

struct parser {
	struct jit *jit;
	const char *at;
	int line, nesting;
	char token[64];
	int token_line, previous_line;
	struct name *names;
	int name_count;
	struct function *function;
	int block, handler;
	int out_of_bounds; // The one block that all of a function's bounds checks fail to.
};

static _Noreturn void refuse(const struct parser *p, const char *problem)
{
	fail("%s:%d: %s at '%s'", p->jit->path, p->token_line, problem,
	     *p->token ? p->token : "the end");
}

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static void advance(struct parser *p)
{
	for (; isspace((unsigned char)*p->at) || *p->at == '#'; p->at++) {
		if (*p->at == '#')
			p->at += strcspn(p->at, "\n") - 1;
		p->line += *p->at == '\n';
	}
	size_t length = 0;
	while (is_word(p->at[length]))
		length++;
	if (!length && *p->at)
		length = (strchr("<>=!", *p->at) && p->at[1] == '=') || !strncmp(p->at, ">>", 2)
		                 ? 2
		                 : 1;
	p->previous_line = p->token_line;
	p->token_line = p->line;
	if (length >= sizeof(p->token))
		refuse(p, "the next word is too long");
	*(char *)mempcpy(p->token, p->at, length) = '\0';
	p->at += length;
}

static bool accept(struct parser *p, const char *token)
{
	bool matches = !strcmp(p->token, token);
	if (matches)
		advance(p);
	return matches;
}

static void expect(struct parser *p, const char *token)
{
	if (!accept(p, token))
		fail("%s:%d: expected '%s'", p->jit->path, p->token_line, token);
}

static int64_t number(struct parser *p)
{
	char *end;
	errno = 0;
	int64_t value = strtoll(p->token, &end, 10);
	if (errno || *end || end == p->token)
		refuse(p, "expected a 64-bit number");
	advance(p);
	return value;
}

static struct name *find_name(const struct parser *p)
{
	for (int i = p->name_count; i--;)
		if (!strcmp(p->names[i].text, p->token))
			return &p->names[i];
	return NULL;
}

// The result is valid until the next declaration.
static struct name *declare(struct parser *p)
{
	if (!is_word(*p->token) || isdigit((unsigned char)*p->token) || find_name(p))
		refuse(p, "expected a new name");
	p->names = grow(p->names, p->name_count, sizeof(struct name));
	p->names[p->name_count] = (struct name){
		memcpy(allocate_near_code(sizeof(p->token)), p->token, sizeof(p->token))};
	advance(p);
	return &p->names[p->name_count++];
}

static int new_slot(struct parser *p)
{
	return p->function->body.slot_count++;
}

static int new_block(struct parser *p)
{
	return add_block(&p->function->body);
}

static struct block *current(const struct parser *p)
{
	return &p->function->body.blocks[p->block];
}

static int add(struct parser *p, struct instruction instruction)
{
	instruction.line = p->previous_line;
	append(current(p), instruction);
	return instruction.result;
}

static int constant(struct parser *p, int64_t value)
{
	return add(p, (struct instruction){OP_CONSTANT, new_slot(p), .constant = value});
}

static void jump(struct parser *p, int target, int continue_in)
{
	append_jump(current(p), target, p->previous_line);
	p->block = continue_in;
}

// Continues where the condition holds.
static void branch(struct parser *p, enum condition condition, int a, int b, int otherwise)
{
	int holds = new_block(p);
	add(p, (struct instruction){OP_BRANCH, .operands = {a, b}, .condition = condition});
	current(p)->next[0] = holds;
	current(p)->next[1] = otherwise;
	p->block = holds;
}

static int expression(struct parser *p, int level);

static int checked_index(struct parser *p, struct name array)
{
	expect(p, "[");
	int index = expression(p, 0), resume = p->block;
	expect(p, "]");
	if (p->out_of_bounds == NO_BLOCK) {
		p->block = p->out_of_bounds = new_block(p);
		add(p, (struct instruction){OP_THROW, .operands = {constant(p, OUT_OF_BOUNDS)}});
		p->block = resume;
	}
	branch(p, BELOW, index, constant(p, array.length), p->out_of_bounds);
	return index;
}

static int call(struct parser *p, struct function *callee)
{
	struct instruction call = {OP_CALL, new_slot(p), .caller = p->function, .callee = callee};
	expect(p, "(");
	for (int i = 0; i < callee->parameter_count; i++) {
		if (i)
			expect(p, ",");
		call.operands[i] = expression(p, 0);
	}
	expect(p, ")");
	return add(p, call);
}

static void nest(struct parser *p)
{
	if (++p->nesting > MAX_NESTING)
		refuse(p, "nested too deeply");
}

static int operand(struct parser *p)
{
	if (isdigit((unsigned char)*p->token))
		return constant(p, number(p));
	if (accept(p, "(")) {
		int value = expression(p, 0);
		expect(p, ")");
		return value;
	}
	const struct name *found = find_name(p);
	if (!found)
		refuse(p, "expected a number or a known name");
	struct name name = *found;
	advance(p);
	if (name.function)
		return call(p, name.function);
	if (!name.elements)
		return name.slot;
	int index = checked_index(p, name);
	return add(p,
	           (struct instruction){OP_LOAD, new_slot(p), {index}, .address = name.elements});
}

// Takes the operators that bind at least as tightly as `level`.
static int expression(struct parser *p, int level)
{
	static const struct {
		const char *token;
		int level;
		enum opcode opcode;
	} operators[] = {{"&", 0, OP_AND}, {"^", 0, OP_XOR},      {">>", 1, OP_SHIFT_RIGHT},
	                 {"+", 2, OP_ADD}, {"-", 2, OP_SUBTRACT}, {"*", 3, OP_MULTIPLY}};
	nest(p);
	int left = operand(p);
	for (size_t i = 0; i < sizeof(operators) / sizeof(*operators);) {
		if (operators[i].level < level || !accept(p, operators[i].token)) {
			i++;
			continue;
		}
		int right = expression(p, operators[i].level + 1);
		left = add(p,
		           (struct instruction){operators[i].opcode, new_slot(p), {left, right}});
		i = 0;
	}
	p->nesting--;
	return left;
}

static void condition(struct parser *p, int otherwise)
{
	static const char *const tokens[] = {
		[EQUAL] = "==",    [NOT_EQUAL] = "!=", [LESS] = "<",
		[AT_LEAST] = ">=", [AT_MOST] = "<=",   [GREATER] = ">"};
	int left = expression(p, 0);
	for (enum condition condition = EQUAL; condition <= GREATER; condition++) {
		if (tokens[condition] && accept(p, tokens[condition])) {
			branch(p, condition, left, expression(p, 0), otherwise);
			return;
		}
	}
	refuse(p, "expected a comparison");
}

static void statement(struct parser *p);

// Variables end with their braces, so none is read before it is assigned.
static void statements(struct parser *p)
{
	int outer_names = p->name_count;
	nest(p);
	expect(p, "{");
	while (!accept(p, "}"))
		statement(p);
	p->nesting--;
	p->name_count = outer_names;
}

static void if_statement(struct parser *p)
{
	int otherwise = new_block(p), end = otherwise;
	condition(p, otherwise);
	statements(p);
	if (!strcmp(p->token, "else")) {
		end = new_block(p);
		jump(p, end, otherwise);
		advance(p);
		statements(p);
	}
	jump(p, end, end);
}

static void while_statement(struct parser *p)
{
	int head = new_block(p), end = new_block(p);
	jump(p, head, head);
	condition(p, end);
	statements(p);
	jump(p, head, end);
}

static void set_handler(struct parser *p, int handler)
{
	p->handler = handler;
	add(p, (struct instruction){OP_SET_HANDLER, .constant = handler});
}

static void try_statement(struct parser *p)
{
	int outer = p->handler, handler = new_block(p), end = new_block(p);
	set_handler(p, handler);
	statements(p);
	set_handler(p, outer);
	jump(p, end, handler);
	expect(p, "catch");
	current(p)->is_handler = true;
	add(p, (struct instruction){OP_CATCH, declare(p)->slot = new_slot(p)});
	set_handler(p, outer);
	statements(p);
	p->name_count--;
	jump(p, end, end);
}

static void assignment_or_call(struct parser *p)
{
	const struct name *found = find_name(p);
	if (!found) {
		struct name variable = *declare(p);
		p->name_count--; // Not until it has a value.
		expect(p, "=");
		int value = expression(p, 0);
		variable.slot = add(p, (struct instruction){OP_COPY, new_slot(p), {value}});
		p->names[p->name_count++] = variable;
		return;
	}
	struct name name = *found;
	advance(p);
	if (name.function) {
		call(p, name.function);
		return;
	}
	int index = name.elements ? checked_index(p, name) : 0;
	expect(p, "=");
	int value = expression(p, 0);
	if (name.elements)
		add(p, (struct instruction){OP_STORE, 0, {index, value}, .address = name.elements});
	else
		add(p, (struct instruction){OP_COPY, name.slot, {value}});
}

static void simple_statement(struct parser *p)
{
	bool returns = accept(p, "return");
	if (returns || accept(p, "throw")) {
		add(p, (struct instruction){returns ? OP_RETURN : OP_THROW, 0, {expression(p, 0)}});
		p->block = new_block(p);
	} else if (accept(p, "print")) {
		add(p, (struct instruction){OP_PRINT, 0, {expression(p, 0)}});
	} else {
		assignment_or_call(p);
	}
	expect(p, ";");
}

static void statement(struct parser *p)
{
	if (accept(p, "if"))
		if_statement(p);
	else if (accept(p, "while"))
		while_statement(p);
	else if (accept(p, "try"))
		try_statement(p);
	else
		simple_statement(p);
}

static struct function *function(struct parser *p)
{
	struct name *name = declare(p);
	p->function = name->function = allocate_near_code(sizeof(struct function));
	*p->function = (struct function){.jit = p->jit, .name = name->text};
	p->block = new_block(p);
	p->handler = p->out_of_bounds = NO_BLOCK;
	int global_names = p->name_count;
	expect(p, "(");
	while (!accept(p, ")")) {
		if (p->function->parameter_count++)
			expect(p, ",");
		if (p->function->parameter_count > MAX_ARGUMENTS)
			refuse(p, "too many parameters");
		declare(p)->slot = new_slot(p);
	}
	statements(p);
	add(p, (struct instruction){OP_RETURN, 0, {constant(p, 0)}});
	p->name_count = global_names;
	return p->function;
}

static void array(struct parser *p)
{
	struct name *name = declare(p);
	expect(p, "[");
	name->length = number(p);
	if (name->length > INT32_MAX)
		refuse(p, "the array is too long");
	name->elements = allocate_near_code(name->length * sizeof(int64_t));
	expect(p, "]");
	expect(p, ";");
}

void parse(struct jit *jit, const char *text)
{
	struct parser p = {jit, text, .line = 1};
	struct function **last = &jit->functions;
	for (advance(&p); *p.token;) {
		if (accept(&p, "array")) {
			array(&p);
			continue;
		}
		expect(&p, "fn");
		*last = function(&p);
		last = &(*last)->next;
	}
	free(p.names);
}
