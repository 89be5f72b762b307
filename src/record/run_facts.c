#include "record/run_facts.h"

#include "base/text.h"
#include "record/proc.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

// Quoted so that it can be pasted into a shell.
static void append_word(struct buffer *line, const char *word)
{
	const char *plain =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
	if (line->size)
		buffer_putc(line, ' ');
	if (*word && !word[strspn(word, plain)]) {
		buffer_puts(line, word);
		return;
	}
	buffer_putc(line, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_puts(line, "'\\'");
		buffer_putc(line, *word);
	}
	buffer_putc(line, '\'');
}

static void write_command(struct spool_writer *spool, const struct record_options *options)
{
	AUTO_BUFFER struct buffer line = {0}, words = {0};
	for (char *const *word = options->argv; word && *word; word++)
		append_word(&line, *word);
	if (!options->argv)
		proc_read(&words, "/proc/%d/cmdline", options->pid);
	for (size_t i = 0; i < words.size; i += strlen(words.data + i) + 1)
		append_word(&line, words.data + i);
	spool_add_setting(spool, "command", "%s", buffer_text(&line));
}

// Reads only the first CPU's entry, since the kernel works on each one that is asked for.
static void write_cpu(struct spool_writer *spool)
{
	int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	char text[512] = {0};
	const char *label = "model name\t: ";
	const char *name = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, label) : NULL;
	close(fd);
	if (!name)
		return;
	name += strlen(label);
	spool_add_setting(spool, "cpu", "%.*s", (int)strcspn(name, "\n"), name);
}

void run_facts_write(struct spool_writer *spool, const struct record_options *options)
{
	write_command(spool, options);
	struct utsname system;
	if (!uname(&system)) {
		spool_add_setting(spool, "host", "%s", system.nodename);
		spool_add_setting(spool, "kernel", "%s", system.release);
	}
	write_cpu(spool);
}
