#include "command.h"
#include "io.h"
#include "system.h"
#include "text.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int BORROWED[] = {SIGPIPE, SIGXFSZ, SIGCHLD};
enum { BORROWED_COUNT = sizeof BORROWED / sizeof *BORROWED };
static struct sigaction inherited[BORROWED_COUNT];

void borrow_signals(void) {
  for (size_t at = 0; at < BORROWED_COUNT; at++) {
    struct sigaction own = {.sa_handler = BORROWED[at] == SIGCHLD ? SIG_DFL : SIG_IGN};
    sigaction(BORROWED[at], &own, &inherited[at]);
  }
}

int try_exec(char **command) {
  for (size_t at = 0; at < BORROWED_COUNT; at++) sigaction(BORROWED[at], &inherited[at], NULL);
  execvp(command[0], command);
  // A script with no #! line is sh's to run, and musl's execvp does not see to that.
  if (errno == ENOEXEC) {
    List by_shell = {0};
    list_add(&by_shell, "sh");
    list_add(&by_shell, "-c");
    list_add(&by_shell, "exec \"$0\" \"$@\"");
    for (char **word = command; *word; word++) list_add(&by_shell, *word);
    execv("/bin/sh", by_shell.items);
  }
  int reason = errno;
  borrow_signals();
  return reason;
}

void exec_command(char **command) {
  int reason = try_exec(command);
  print(JOIN("berth: ", command[0], ": ", strerror(reason), "\n"));
  _exit(reason == ENOENT ? 127 : 126);
}

int status_of(int ending) { return WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending); }

// `input` and `output` are -1 for none.
static pid_t spawn(char **command, int input, int output, Streams streams) {
  pid_t child = fork();
  if (child != 0) return child;
  if (streams == STREAMS_NONE) setsid();
  enum { COUNT = 5 };
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  int sources[COUNT] = {input, output, streams == STREAMS_ERROR ? STDERR_FILENO : -1, -1, -1};
  if (streams == STREAMS_ASIDE) memcpy(sources + 3, (int[]){STDOUT_FILENO, STDERR_FILENO}, 2 * sizeof(int));
  // All are copied out of the way first, since one's place may hold the source of another.
  for (int fd = 0; fd < COUNT; fd++) {
    int moved = fcntl(sources[fd], F_DUPFD_CLOEXEC, COUNT);
    sources[fd] = moved >= 0 ? moved : fcntl(nothing, F_DUPFD_CLOEXEC, COUNT);
  }
  for (int fd = 0; fd < COUNT; fd++) dup2(sources[fd], fd);
  if (streams == STREAMS_NONE) close_from(COUNT);
  if (is_set("NODE_OPTIONS")) set_variable("BERTH_NODE_OPTIONS", variable("NODE_OPTIONS"));
  set_variable("NODE_OPTIONS", NULL);
  _exit(try_exec(command) == ENOENT ? 127 : 126);
}

const char *output_of(char **command, const char *input, Streams streams, long long milliseconds, int *status) {
  int to[2], from[2], ending = 0;
  if (!open_pipe(to) || !open_pipe(from)) return "";
  Deadline deadline = deadline_in(milliseconds);
  pid_t child = spawn(command, to[0], from[1], streams);
  close(to[0]);
  close(from[1]);
  fcntl(to[1], F_SETFL, O_NONBLOCK);
  write_all(to[1], input, strlen(input), deadline);
  close(to[1]);
  bool is_whole = false;
  const char *output = read_until(from[0], deadline, &is_whole);
  close(from[0]);
  if (child > 0 && !is_whole) kill(child, SIGKILL);
  if (child > 0) waitpid(child, &ending, 0);
  if (status) *status = status_of(ending);
  return output;
}

Program start_program(char **command) {
  pid_t child = spawn(command, -1, -1, STREAMS_NONE);
  return child > 0 ? child : 0;
}

bool is_running(Program program) { return waitpid((pid_t)program, NULL, WNOHANG) == 0; }
