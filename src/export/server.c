#include "export/server.h"

#include "base/text.h"
#include "export/export.h"
#include "export/symbol_answers.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <microhttpd.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
	SECRET_BYTES = 16,
	MAX_REQUEST = 1 << 16,
	IDLE_SECONDS = 30,
	MAX_CONNECTIONS = 64
};

// libmicrohttpd is loaded when a server starts. Linking it would load GnuTLS and its many
// dependencies into every command.
#define MHD_LIBRARY "libmicrohttpd.so.12"
#define MHD_LOAD(library, name) (mhd.name = (__typeof__(mhd.name))dlsym(library, "MHD_" #name))

static struct {
	__typeof__(MHD_add_response_header) *add_response_header;
	__typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
	__typeof__(MHD_destroy_response) *destroy_response;
	__typeof__(MHD_lookup_connection_value) *lookup_connection_value;
	__typeof__(MHD_queue_response) *queue_response;
	__typeof__(MHD_start_daemon) *start_daemon;
	__typeof__(MHD_stop_daemon) *stop_daemon;
} mhd;

static struct error *load_library(void)
{
	void *library = dlopen(MHD_LIBRARY, RTLD_NOW);
	if (library && MHD_LOAD(library, add_response_header) &&
	    MHD_LOAD(library, create_response_from_buffer) && MHD_LOAD(library, destroy_response) &&
	    MHD_LOAD(library, lookup_connection_value) && MHD_LOAD(library, queue_response) &&
	    MHD_LOAD(library, start_daemon) && MHD_LOAD(library, stop_daemon))
		return NULL;
	return error_new("cannot serve: %s; install libmicrohttpd", dlerror());
}

struct server {
	struct code_layout layout;
	enum syntax syntax;
	struct buffer profile_json;
	char prefix[SECRET_BYTES * 2 + 2];
	char port_suffix[8];
	char *url;
	struct MHD_Daemon *daemon;
};

static bool is_our_host(const struct server *server, const char *host)
{
	// Any other name that resolves to loopback is another site's, in a DNS rebinding attack.
	return host && (starts_with(host, "127.0.0.1") || starts_with(host, "localhost")) &&
	       !strcmp(host + strlen("localhost"), server->port_suffix);
}

// Compares in constant time, so that the timing of an answer gives nothing of the secret away.
static bool has_secret(const struct server *server, const char *path)
{
	size_t length = strlen(server->prefix);
	if (strnlen(path, length) < length)
		return false;
	unsigned difference = 0;
	for (size_t i = 0; i < length; i++)
		difference |= (unsigned char)(path[i] ^ server->prefix[i]);
	return !difference;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *body,
                               size_t size, enum MHD_ResponseMemoryMode mode)
{
	static const char *const shared_headers[][2] = {
		{"Content-Type", "application/json; charset=utf-8"},
		{"Cache-Control", "no-store"},
		{"Access-Control-Allow-Origin", "*"},
		{"Access-Control-Allow-Methods", "GET, POST, OPTIONS"},
		{"Access-Control-Allow-Headers", "*"},
		{"Access-Control-Allow-Private-Network", "true"},
	};
	struct MHD_Response *response = mhd.create_response_from_buffer(size, (void *)body, mode);
	if (!response)
		return MHD_NO;
	for (size_t i = 0; status == MHD_HTTP_OK && i < COUNT_OF(shared_headers); i++)
		mhd.add_response_header(response, shared_headers[i][0], shared_headers[i][1]);
	enum MHD_Result result = mhd.queue_response(connection, status, response);
	mhd.destroy_response(response);
	return result;
}

static enum MHD_Result respond_empty(struct MHD_Connection *connection, unsigned status)
{
	return respond(connection, status, "", 0, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result route(struct server *server, struct MHD_Connection *connection,
                             const char *method, const char *path, const char *request)
{
	if (!strcmp(method, "OPTIONS"))
		return respond_empty(connection, MHD_HTTP_OK);
	if (!strcmp(method, "GET") && !strcmp(path, "/profile.json"))
		return respond(connection, MHD_HTTP_OK, server->profile_json.data,
		               server->profile_json.size, MHD_RESPMEM_PERSISTENT);
	AUTO_BUFFER struct buffer answer = {0};
	if (!strcmp(method, "POST") && !strcmp(path, "/asm/v1"))
		answer_assembly(&server->layout, server->syntax, request, &answer);
	else if (!strcmp(method, "POST") && !strcmp(path, "/source/v1"))
		answer_source(&server->layout, request, &answer);
	else
		return respond_empty(connection, MHD_HTTP_NOT_FOUND);
	return respond(connection, MHD_HTTP_OK, answer.data, answer.size, MHD_RESPMEM_MUST_COPY);
}

// Called once for the headers, then for each piece of the body, then once more.
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **request_state)
{
	struct server *server = context;
	struct buffer *body = *request_state;
	if (!body) {
		if (!is_our_host(server,
		                 mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
			return respond_empty(connection, MHD_HTTP_FORBIDDEN);
		if (!has_secret(server, path))
			return respond_empty(connection, MHD_HTTP_NOT_FOUND);
		*request_state = xcalloc(1, sizeof(*body));
		return MHD_YES;
	}
	if (!*piece_size)
		return route(server, connection, method, path + strlen(server->prefix),
		             buffer_text(body));
	buffer_append(body, piece, *piece_size);
	*piece_size = 0;
	return body->size <= MAX_REQUEST ? MHD_YES : MHD_NO;
}

static void end_request(void *context, struct MHD_Connection *connection, void **request_state,
                        enum MHD_RequestTerminationCode reason)
{
	if (*request_state)
		buffer_deinit(*request_state);
	free(*request_state);
}

static struct error *listen_on_loopback(uint16_t *port, int *fd)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
	                              .sin_port = htons(*port),
	                              .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	*fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (*fd >= 0 && !setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
	    !bind(*fd, (struct sockaddr *)&address, size) && !listen(*fd, MAX_CONNECTIONS) &&
	    !getsockname(*fd, (struct sockaddr *)&address, &size)) {
		*port = ntohs(address.sin_port);
		return NULL;
	}
	struct error *err = error_errno("cannot listen on 127.0.0.1, port %u", *port);
	if (*fd >= 0)
		close(*fd);
	return err;
}

static struct error *start(struct server *server, struct profile *profile, uint16_t port,
                           struct export_options options)
{
	TRY(load_library());
	TRY(export_firefox(profile, options, &server->profile_json));
	code_layout_init(&server->layout, profile);
	uint8_t secret[SECRET_BYTES];
	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno("cannot draw a secret path");
	server->prefix[0] = '/';
	for (size_t i = 0; i < sizeof(secret); i++)
		snprintf(server->prefix + 1 + 2 * i, 3, "%02x", secret[i]);

	int fd;
	TRY(listen_on_loopback(&port, &fd));
	snprintf(server->port_suffix, sizeof(server->port_suffix), ":%u", port);
	server->url = xasprintf("http://127.0.0.1%s%s", server->port_suffix, server->prefix);
	server->daemon = mhd.start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, server,
		MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)MAX_CONNECTIONS, MHD_OPTION_END);
	return server->daemon ? NULL : error_new("cannot start serving on port %u", port);
}

struct error *server_create(struct profile *profile, uint16_t port, enum syntax syntax,
                            struct export_options options, struct server **out)
{
	struct server *server = xcalloc(1, sizeof(*server));
	server->syntax = syntax;
	struct error *err = start(server, profile, port, options);
	if (err)
		server_destroy(server);
	else
		*out = server;
	return err;
}

const char *server_url(const struct server *server)
{
	return server->url;
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	if (server->daemon)
		mhd.stop_daemon(server->daemon);
	code_layout_deinit(&server->layout);
	buffer_deinit(&server->profile_json);
	free(server->url);
	free(server);
}
