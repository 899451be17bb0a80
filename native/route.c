#include "route.h"
#include "call.h"
#include "command.h"
#include "holder.h"
#include "io.h"
#include "path.h"
#include "session.h"
#include "statements.h"
#include "variables.h"
#include "words.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Makes the folders that lead to a file, and tells whether the file can be created there.
static bool prepare_folder(const char *file) {
  const char *folder = ".";
  for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
    folder = copy(file, (size_t)(slash - file));
    mkdir(folder, 0700);
  }
  return access(folder, W_OK) == 0;
}

static void load(char **operands) {
  const char *file = operands[0];
  if (access(file, F_OK) != 0 && prepare_folder(file)) {
    run_quietly(operands + 1);
    // If the command wrote nothing, an empty file keeps the next call from running it again.
    write_file(file, O_CREAT, "");
  }
  run_statements(read_file(file), NULL);
}

static void find_session(char **operands) {
  if (!*variable("BERTH_STATE") || !equal(operands[0], decimal(to_number(operands[0])))) return;
  const char *file = JOIN(variable("BERTH_STATE"), "/agents/", operands[0]);
  if (!*read_file(file) && write_file(file, O_CREAT | O_EXCL, "-\n")) run_quietly(operands + 1);
  const char *entry = line_after(read_file(file), "");
  const char *refusal = line_after(entry, "refused: ");
  if (refusal) {
    print(JOIN("berth: ", refusal, "\n"));
    _exit(1);
  }
  if (*entry && !equal(entry, "-")) set_variable("BERTH_SESSION", entry);
}

// NULL if the value does not have the old text.
static char *replaced(const char *value, const char *old_text, const char *new_text) {
  const char *found = strstr(value, old_text);
  return found ? JOIN(copy(value, (size_t)(found - value)), new_text, found + strlen(old_text)) : NULL;
}

static void replace_once(char **operands) {
  const char *value = replaced(variable(operands[0]), operands[1], operands[2]);
  if (value) set_variable(operands[0], value);
}

static void replace_in_arguments(char **operands) {
  for (size_t at = 0; at < arguments.count; at++) {
    char *value = replaced(arguments.items[at], operands[0], operands[1]);
    if (value) arguments.items[at] = value;
  }
}

static void pass(char **operands) {
  (void)operands;
  pass_argument();
}

static void insert(char **operands) {
  for (; *operands; operands++) insert_argument(*operands);
}

static void append(char **operands) { write_file(operands[0], O_CREAT | O_APPEND, JOIN(operands[1], "\n")); }

static void name_own_session(char **operands) { set_variable(operands[0], own_session(operands[1])); }

static void name_own_process(char **operands) {
  char directory[PATH_MAX];
  set_variable(operands[0], decimal(getpid()));
  set_variable(operands[1], getcwd(directory, sizeof directory) ? directory : "");
}

static const Action HELD_ACTIONS[] = {{"replace", 3, replace_once}, {0}};

static void load_held(char **operands) {
  run_statements(read_held(JOIN(session_folder(), "/", operands[0])), HELD_ACTIONS);
}

static void exec_if_plain(char **operands) {
  List words = {0};
  if (read_plain_words(operands[0], &words)) try_exec(words.items);
}

static void follow(char **operands) { follow_route(operands[0]); }

static void exit_with(char **operands) { _exit((int)(to_number(operands[0]) % 256)); }

static void consult(char **operands);

static const Action ROUTE_ACTIONS[] = {
    {"follow", 1, follow},
    {"load", 2, load},
    {"session", 2, find_session},
    {"load-held", 1, load_held},
    {"leave-path", 1, leave_path},
    {"which", 2, find_program},
    {"replace", 3, replace_once},
    {"replace-in-arguments", 2, replace_in_arguments},
    {"pass", 0, pass},
    {"insert", 1, insert},
    {"append", 2, append},
    {"own-session", 2, name_own_session},
    {"own-process", 2, name_own_process},
    {"exec-if-plain", 1, exec_if_plain},
    {"exec", 1, exec_command},
    {"call", 1, run_call},
    {"consult", 1, consult},
    {"exit", 1, exit_with},
    {0},
};

static void consult(char **operands) {
  int status = 0;
  const char *answer = read_answer(operands, &status);
  set_variable("berth_status", decimal(status));
  // An answer that was cut short could name a command without its last arguments.
  if (*answer && answer[strlen(answer) - 1] == '\n') run_statements(answer, ROUTE_ACTIONS);
}

void follow_route(const char *path) {
  const char *slash = strrchr(path, '/');
  set_variable("berth_here", slash ? copy(path, (size_t)(slash - path)) : ".");
  set_variable("berth_parent", decimal(getppid()));
  run_statements(read_file(path), ROUTE_ACTIONS);
  print(JOIN("berth: ", path, " is missing or damaged. Run `berth setup`, and start the agent again.\n"));
  _exit(127);
}
