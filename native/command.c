#include "command.h"
#include "io.h"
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

void run_quietly(char **command) {
  pid_t child = fork();
  if (child == 0) {
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
    exec_command(command);
  }
  if (child > 0) waitpid(child, NULL, 0);
}

static _Noreturn void exec_for_answer(char **command, int writer) {
  enum { COUNT = 5 };
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  int sources[COUNT] = {nothing, writer, nothing, STDOUT_FILENO, STDERR_FILENO};
  // All are copied out of the way first, since one's place may hold the source of another.
  for (int fd = 0; fd < COUNT; fd++) sources[fd] = fcntl(sources[fd], F_DUPFD_CLOEXEC, COUNT);
  for (int fd = 0; fd < COUNT; fd++) dup2(sources[fd] >= 0 ? sources[fd] : sources[0], fd);
  exec_command(command);
}

const char *read_answer(char **command, int *status) {
  int ends[2], ending = 0;
  if (pipe(ends) != 0) return "";
  int reader = own_descriptor(ends[0]), writer = own_descriptor(ends[1]);
  pid_t child = fork();
  if (child == 0) exec_for_answer(command, writer);
  close(writer);
  const char *answer = read_all(reader, 0);
  close(reader);
  if (child > 0) waitpid(child, &ending, 0);
  *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
  return answer ? answer : "";
}
