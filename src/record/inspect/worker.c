#include "record/inspect/worker.h"

#include "record/inspect/worker_messages.h"
#include "record/process/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_REPLY_SIZE = 64 << 20,
	RECEIVE_STEP = 64 << 10,
};

bool worker_start(struct worker *worker, pid_t target_pid, const struct code_map *map,
                  inspector_choice *choose)
{
	CLEANUP(process_access_close) struct process_access access;
	int ends[2];
	if (!process_access_open(&access, target_pid) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	pid_t pid = fork();
	if (!pid)
		worker_main(ends[1], target_pid, &access, map, choose);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	*worker =
		(struct worker){.pid = pid, .socket = ends[0], .known_entries = map->entries.count};
	return true;
}

void worker_ask(struct worker *worker, const struct code_map *map, uint32_t id)
{
	while (worker->known_entries < map->entries.count) {
		const struct mapped_code *code = &map->entries.items[worker->known_entries++];
		struct worker_request entry = {code->address, code->size,
		                               (uint32_t)strlen(code->symbol), NO_ID,
		                               code->is_from_perf_map};
		buffer_append(&worker->to_send, &entry, sizeof(entry));
		buffer_append(&worker->to_send, code->symbol, entry.symbol_length);
	}
	struct worker_request request = {.inspected_id = id};
	buffer_append(&worker->to_send, &request, sizeof(request));
}

static void drop_front(struct buffer *buffer, size_t size)
{
	memmove(buffer->data, buffer->data + size, buffer->size - size);
	buffer_truncate(buffer, buffer->size - size);
}

void worker_send(struct worker *worker)
{
	if (!worker->to_send.size)
		return;
	ssize_t sent = send(worker->socket, worker->to_send.data, worker->to_send.size,
	                    MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent > 0)
		drop_front(&worker->to_send, (size_t)sent);
}

struct answer worker_poll(struct worker *worker, struct buffer *facts)
{
	worker_send(worker);
	struct buffer *received = &worker->received;
	for (;;) {
		struct worker_reply reply = {0};
		if (received->size >= sizeof(reply))
			memcpy(&reply, received->data, sizeof(reply));
		if (reply.size > MAX_REPLY_SIZE)
			return (struct answer){ANSWER_WORKER_DIED};
		if (received->size >= sizeof(reply) + reply.size) {
			buffer_truncate(facts, 0);
			buffer_append(facts, received->data + sizeof(reply), reply.size);
			drop_front(received, sizeof(reply) + reply.size);
			struct answer answer = {reply.size ? ANSWER_FACTS : ANSWER_NONE,
			                        reply.cpu_ns};
			memcpy(answer.warning, reply.warning, sizeof(answer.warning) - 1);
			return answer;
		}
		size_t had = received->size;
		ssize_t got = recv(worker->socket, buffer_extend(received, RECEIVE_STEP),
		                   RECEIVE_STEP, MSG_DONTWAIT);
		bool is_empty = got < 0 && (errno == EAGAIN || errno == EINTR);
		buffer_truncate(received, had + (size_t)MAX_OF(got, 0));
		if (got <= 0)
			return (struct answer){is_empty ? ANSWER_PENDING : ANSWER_WORKER_DIED};
	}
}

void worker_stop(struct worker *worker)
{
	if (!worker->pid)
		return;
	if (child_kill(worker->pid))
		waitpid(worker->pid, NULL, 0);
	close(worker->socket);
	buffer_deinit(&worker->to_send);
	buffer_deinit(&worker->received);
	*worker = (struct worker){0};
}
