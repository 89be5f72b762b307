#include "base/file/output_file.h"
#include "cli/common.h"
#include "export/server.h"

#include <signal.h>

static struct error *print_addresses(const char *url)
{
	AUTO_BUFFER struct buffer encoded = {0}, text = {0};
	for (const char *at = url; *at; at++)
		buffer_printf(&encoded, *at == ':' || *at == '/' ? "%%%02X" : "%c", *at);
	buffer_printf(&text,
	              "symbol server  %s\n"
	              "profile        %s/profile.json\n\n"
	              "Open this in a browser, and end with Ctrl-C:\n"
	              "https://profiler.firefox.com/from-url/%s%%2Fprofile.json/?symbolServer=%s\n",
	              url, url, encoded.data, encoded.data);
	return output_file_save(NULL, text.data, text.size);
}

static struct error *run_serve(const struct arguments *arguments, int *status)
{
	int64_t port = 0;
	TRY(arguments_integer(arguments, "port", 0, UINT16_MAX, &port));
	AUTO_PROFILE struct profile *profile = NULL;
	TRY(cli_open(arguments, cli_input_path(arguments, 0), &profile));

	// Blocked before the server's thread starts, so that only sigwait sees them.
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	struct export_options options = {.per_op = arguments_has(arguments, "per-op")};
	struct server *server = NULL;
	TRY(server_create(profile, (uint16_t)port, cli_syntax(arguments), options, &server));
	// No request can reach the profile before its address is printed.
	struct error *err = cli_finish_profile(profile);
	if (!err)
		err = print_addresses(server_url(server));
	if (!err)
		sigwait(&endings, &(int){0});
	server_destroy(server);
	return err;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "open a profile in Firefox Profiler, with assembly and source",
	.usage = "[INPUT] [--port N]",
	.description =
		"Prints an address that opens the profile in Firefox Profiler, and answers that\n"
		"page's requests for assembly and source. It listens on 127.0.0.1 only, under a\n"
		"random path. Nothing is uploaded.",
	.examples = "# the last recording\n"
		    "jitscope serve\n"
		    "# on a server that you reach with ssh -L 3000:127.0.0.1:3000\n"
		    "jitscope serve --port 3000",
	.options =
		(const struct cli_option[]){
			{"port", 0, "N", "listen on this port (default: any free one)"},
			{"syntax", 0, "intel|att", "x86-64 syntax (default: intel)"},
			{"per-op", 0, NULL,
                         "weigh by a million operations of a benchmark: 1 ms is 1 ns/op"},
			{0},
		},
	.shared_options = OPTIONS_INPUT | OPTIONS_FILTER,
	.max_operands = 1,
	.run = run_serve,
};
