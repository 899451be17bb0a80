// All that differs between Linux and other systems. Elsewhere the helper makes only POSIX calls.
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#define HELPER_NAME "berth-call"
// The supervisor leaves a process with this title alone, since it exits by itself.
#define BYSTANDER_NAME "berth-helper"

// The path by which this program was started.
const char *own_path(void);
// Takes note of where main's arguments lie, for `retitle`.
void find_arguments(int count, char **words);
// Replaces this process's name and arguments, so that no search for the command finds it.
void retitle(const char *title);
// Changes only the name, where the system allows that.
void rename_process(const char *name);
// For a child that only watches: it takes BYSTANDER_NAME, and gives up standard error. Its variables are lost.
void become_bystander(void);

typedef struct {
  pid_t parent;
  bool is_stopped;
} ProcessState;
// All zero for a process that has gone.
ProcessState examine(pid_t pid);
// Has the kernel kill this process when its parent ends, where it can.
void die_with_parent(pid_t parent);
// Whether a process sent this signal, and not the processor.
bool was_sent(const siginfo_t *signal);
bool is_own_peer(int socket);
// Where the SIGPIPE of a failed write could not be told from one that was sent, this socket raises none.
void silence_socket(int socket);
// Zero where there is no tag.
long long read_tag(void);
void write_tag(long long tag);
// Like fork(), but the child starts inside the cgroup. -1 where the system can't do that.
pid_t fork_into(const char *group);
// Closes every descriptor from this one up, far sooner than they could be listed. False where the system can't do that.
bool close_from(int lowest);
// Whether the terminal sent this signal, in which case the whole process group got it.
bool is_from_terminal(const siginfo_t *signal);
// Has the kernel kill a process group when this process ends. False where the system can't do that.
bool kill_at_exit(pid_t process_group);
void cancel_kill_at_exit(void);
void forbid_core_dump(void);
// Watches descriptors for input, and leaves out any that is -1. Unlike poll, it remembers which had input first.
int watch_arrivals(const int *descriptors, int count);
// Waits for the next descriptor that has input. -1 if the watch has failed.
int next_arrival(int watch);
void forget_arrivals(int watch, int fd);
// From here on, this process and all that it starts can signal only each other, and no setuid program gains anything.
// False where the system can't do that.
bool scope_signals(void);
