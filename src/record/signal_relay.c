#include "record/signal_relay.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool asks_to_stop(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

static bool is_passed_on(int signal)
{
	return asks_to_stop(signal) || signal == SIGUSR1 || signal == SIGUSR2;
}

static sigset_t taken_signals(void)
{
	// SIGCHLD only wakes us, and a failed write says what SIGPIPE and SIGXFSZ would.
	const int signals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
	                       SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&set, signals[i]);
	struct sigaction hangup;
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP); // Under nohup.
	return set;
}

// Answers each signal number with whether it is pending, until the socket closes.
_Noreturn static void run_witness(int socket)
{
	sigset_t set;
	sigfillset(&set);
	sigprocmask(SIG_SETMASK, &set, NULL);
	prctl(PR_SET_NAME, "signal-witness");
	dup2(socket, STDIN_FILENO);
	if (syscall(SYS_close_range, 1, ~0U, 0))
		for (int fd = 1; fd <= socket; fd++)
			close(fd);
	for (unsigned char signal; read(STDIN_FILENO, &signal, 1) == 1;) {
		sigemptyset(&set);
		sigaddset(&set, signal);
		bool pending = sigtimedwait(&set, NULL, &(struct timespec){0}) == signal;
		if (write(STDIN_FILENO, &pending, 1) != 1)
			break;
	}
	_exit(0);
}

// Without a witness, every signal is passed on.
static void start_witness(struct signal_relay *relay)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return;
	pid_t pid = fork();
	if (!pid)
		run_witness(sockets[1]);
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return;
	}
	struct timeval patience = {.tv_sec = 1};
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	relay->witness = pid;
	relay->witness_socket = sockets[0];
}

static bool reached_whole_group(const struct signal_relay *relay, int signal)
{
	unsigned char byte = (unsigned char)signal;
	return relay->witness && write(relay->witness_socket, &byte, 1) == 1 &&
	       read(relay->witness_socket, &byte, 1) == 1 && byte;
}

struct error *signal_relay_init(struct signal_relay *relay, bool for_command)
{
	sigset_t taken = taken_signals();
	*relay = (struct signal_relay){.fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK)};
	if (relay->fd < 0)
		return error_errno("cannot watch for signals");
	relay->active = true;
	sigprocmask(SIG_BLOCK, &taken, &relay->original_mask);
	// If it were ignored, the command's exit status would be thrown away.
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &relay->original_sigchld);
	if (for_command)
		start_witness(relay);
	return NULL;
}

int signal_relay_poll(struct signal_relay *relay, pid_t command)
{
	int stop = 0;
	for (struct signalfd_siginfo info; read(relay->fd, &info, sizeof(info)) == sizeof(info);) {
		int signal = (int)info.ssi_signo;
		if (!is_passed_on(signal))
			continue;
		bool has_it = reached_whole_group(relay, signal) && getpgid(command) == getpgrp();
		if (command && !has_it && (pid_t)info.ssi_pid != command)
			kill(command, signal);
		if (asks_to_stop(signal))
			stop = signal;
	}
	return stop;
}

void signal_relay_leave_sigchld(struct signal_relay *relay)
{
	sigset_t taken = taken_signals();
	sigdelset(&taken, SIGCHLD);
	signalfd(relay->fd, &taken, 0);
}

void signal_relay_restore(const struct signal_relay *relay)
{
	sigaction(SIGCHLD, &relay->original_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &relay->original_mask, NULL);
}

void signal_relay_deinit(struct signal_relay *relay)
{
	if (!relay->active)
		return;
	signal_relay_poll(relay, 0);
	if (relay->witness) {
		kill(relay->witness, SIGKILL);
		waitpid(relay->witness, NULL, 0);
		close(relay->witness_socket);
	}
	close(relay->fd);
	signal_relay_restore(relay);
	*relay = (struct signal_relay){0};
}
