#include "output.h"
#include "io.h"
#include "system.h"
#include "text.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK = 1 << 16, LARGEST_FILE = 1 << 20, DRAIN_MS = 2000 };

// One stream on its way from the command to the agent. A descriptor is -1 once it has been closed.
typedef struct {
  int from, to;
} Route;

static void close_descriptor(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

static void close_route(Route *route) {
  close_descriptor(&route->from);
  close_descriptor(&route->to);
}

static bool open_socket_pair(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
  for (int end = 0; end < 2; end++) ends[end] = own_descriptor(ends[end]);
  return true;
}

// The file keeps its newer half when it is full, so a chatty server can't fill the disk. On a disk that is full all the
// same, the output is dropped, since the writer must never block.
static void append_to_file(int file, const char *bytes, size_t length) {
  static char newer_half[LARGEST_FILE / 2];
  if (file < 0) return;
  off_t size = lseek(file, 0, SEEK_END);
  if (size + (off_t)length > LARGEST_FILE) {
    ssize_t kept = pread(file, newer_half, sizeof newer_half, size - (off_t)sizeof newer_half);
    if (ftruncate(file, 0) != 0) return;
    if (kept > 0) write_all(file, newer_half, (size_t)kept, 0);
  }
  write_all(file, bytes, length, 0);
}

// Copies one chunk to the agent, or to the file once the agent has had its end. Returns the chunk's size.
static ssize_t copy_chunk(Route *route, int file) {
  static char chunk[CHUNK];
  if (route->from < 0) return 0;
  ssize_t count = read(route->from, chunk, sizeof chunk);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) close_route(route);
  if (count <= 0) return 0;
  if (route->to < 0) append_to_file(file, chunk, (size_t)count);
  // If the agent has stopped reading, the command must find that out as it would without Berth.
  else if (!write_all(route->to, chunk, (size_t)count, deadline_in(INT_MAX))) close_route(route);
  return count;
}

static bool is_any_open(const Route *routes) { return routes[0].from >= 0 || routes[1].from >= 0; }

// Passes on what had been written by now, and no more, since a holder may never pause. One more read finds the end of
// a stream that nobody holds.
static void let_agent_go(Route *route) {
  int waiting = 0;
  if (route->from >= 0) ioctl(route->from, FIONREAD, &waiting);
  for (ssize_t count; (count = copy_chunk(route, -1)) > 0 && (waiting -= (int)count) >= 0;) continue;
  close_descriptor(&route->to);
}

static _Noreturn void be_copier(Route *routes, int control, const char *path) {
  // An agent signals the call's process group, and the copier has to last for as long as any writer does.
  setsid();
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  for (int at = 0; at < OUTPUT_STREAMS; at++) {
    if (routes[at].from >= 0) routes[at].to = own_descriptor(dup(STDOUT_FILENO + at));
  }
  close_inherited(false);
  close(MARK_DESCRIPTOR);
  become_bystander();
  int file = -1, arrivals = watch_arrivals((int[]){routes[0].from, routes[1].from, control}, OUTPUT_STREAMS + 1);
  while (is_any_open(routes)) {
    int ready = next_arrival(arrivals);
    if (ready < 0) break;
    if (ready != control) {
      copy_chunk(&routes[ready == routes[1].from], file);
      continue;
    }
    forget_arrivals(arrivals, control);
    for (int at = 0; at < OUTPUT_STREAMS; at++) let_agent_go(&routes[at]);
    if (!is_any_open(routes)) break;
    if (make_folders_for(path)) file = open(path, O_RDWR | O_CREAT | O_APPEND, 0600);
    write_all(control, "held", 4, 0);
    close_descriptor(&control);
  }
  _exit(0);
}

// The command gets the kind of stream that the agent gave it, since programs tell a pipe from a socket.
static bool open_route(const struct stat *agents, Route *route, int *command_end) {
  int ends[2];
  bool is_open = S_ISFIFO(agents->st_mode) ? open_pipe(ends) : S_ISSOCK(agents->st_mode) && open_socket_pair(ends);
  if (!is_open) return false;
  route->from = ends[0];
  *command_end = ends[1];
  return fcntl(route->from, F_SETFL, O_NONBLOCK) == 0;
}

Copier start_copier(const char *file) {
  Copier copier = NO_COPIER;
  Route routes[OUTPUT_STREAMS] = {{-1, -1}, {-1, -1}};
  struct stat output = {0}, errors = {0};
  fstat(STDOUT_FILENO, &output);
  fstat(STDERR_FILENO, &errors);
  // macOS gives a socket no inode number, so there two sockets are never taken for one.
  bool is_one_stream = output.st_ino && output.st_ino == errors.st_ino && output.st_dev == errors.st_dev;
  if (open_route(&output, &routes[0], &copier.streams[0]) && is_one_stream)
    copier.streams[1] = own_descriptor(dup(copier.streams[0]));
  else open_route(&errors, &routes[1], &copier.streams[1]);
  int control[2] = {-1, -1};
  copier.pid = is_any_open(routes) && open_socket_pair(control) ? fork() : -1;
  copier.control = control[0];
  if (copier.pid <= 0) {
    close_command_ends(&copier);
    close_descriptor(&control[0]);
  }
  if (copier.pid == 0) be_copier(routes, control[1], file);
  for (int at = 0; at < OUTPUT_STREAMS; at++) close_route(&routes[at]);
  close_descriptor(&control[1]);
  return copier.pid > 0 ? copier : NO_COPIER;
}

void write_to_copier(const Copier *copier) {
  for (int at = 0; at < OUTPUT_STREAMS; at++) {
    if (copier->streams[at] >= 0) dup2(copier->streams[at], STDOUT_FILENO + at);
  }
}

void close_command_ends(const Copier *copier) {
  for (int at = 0; at < OUTPUT_STREAMS; at++) {
    if (copier->streams[at] >= 0) close(copier->streams[at]);
  }
}

bool finish_output(const Copier *copier, int patience_ms) {
  if (!copier->pid) return false;
  if (!await_input(copier->control, deadline_in(patience_ms))) shutdown(copier->control, SHUT_WR);
  bool has_ended = false;
  if (*read_until(copier->control, deadline_in(DRAIN_MS), &has_ended)) return true;
  // A container's first process may reap no orphans.
  if (has_ended) waitpid(copier->pid, NULL, 0);
  return false;
}
