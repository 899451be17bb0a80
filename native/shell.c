#include "call.h"
#include "command.h"
#include "holder.h"
#include "link.h"
#include "path.h"
#include "roles.h"
#include "session.h"
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The first of the programs that is there. A bare name is left to the search of PATH.
static char *choose_program(const Fields *shim, Key named_by) {
  const char *named = variable(field(shim, named_by));
  if (*named) return JOIN(named);
  char **program = all_of(shim, KEY_program);
  while (program[0] && program[1] && !is_program(*program)) program++;
  return *program ? *program : "/bin/sh";
}

// The place of the last argument that has the shim's mark, or 0.
static size_t find_mark(const Fields *shim, char **command) {
  size_t found = 0;
  for (size_t at = 1; command[at]; at++) {
    if (strstr(command[at], field(shim, KEY_mark))) found = at;
  }
  return found;
}

// The helper obeys the session's files, so a command that can write them could leave its sandbox.
static bool may_write_state(const Fields *shim, char **command) {
  const char *state = JOIN(variable("BERTH_STATE"), "/");
  for (char **word = command + 1; has(shim, KEY_writable_flag) && word[0] && word[1]; word++) {
    if (!equal(word[0], field(shim, KEY_writable_flag)) || !*word[1]) continue;
    if (starts_with(state, JOIN(word[1], word[1][strlen(word[1]) - 1] == '/' ? "" : "/"))) return true;
  }
  return false;
}

// An agent that no launcher started has no session among its variables, or has an outer one. Its hook leaves a file
// that says where the state is. If there is none, this call waits for the hook's work instead, once.
static void join_session(const Fields *shim) {
  long long named = to_number(variable(field(shim, KEY_agent_variable)));
  const char *pid = decimal(named ? named : getppid());
  char *key = JOIN(base_name(variable(field(shim, KEY_conversation_variable))), ".", pid);
  const char *file = JOIN(root_of(shim), "/", field(shim, KEY_agent), "/", key, ".joined");
  if (access(file, F_OK) != 0 && make_folders_for(file)) {
    // Whatever it printed would land in the output of the model's command.
    serve_hook(shim, (char *[]){"join", key, NULL}, "", STREAMS_NONE);
    write_file(file, O_CREAT, "");
  }
  apply_variables(parse_fields(read_file(file)));
  const char *entry = line_after(read_file(JOIN(variable("BERTH_STATE"), "/agents/", pid)), "");
  if (starts_with(entry, "refused: ")) {
    print(JOIN("berth: ", line_after(entry, "refused: "), "\n"));
    _exit(1);
  }
  if (*entry && !equal(entry, "-")) set_variable("BERTH_SESSION", entry);
}

// Applies the login environment or its refresh, and tells the script's edits what became of PATH.
static void load_held(const Fields *shim, const char *name) {
  const Fields *held = parse_fields(read_held(JOIN(session_folder(), "/", name)));
  apply_variables(held);
  change_path(held);
  if (!has(held, KEY_path_now) || !has(shim, KEY_find)) return;
  if (!is_set("BERTH_PLAIN_PATH")) set_variable("BERTH_PLAIN_PATH", field(held, KEY_path_was));
  set_variable("BERTH_LOGIN_PATH", field(held, KEY_path_now));
}

// Each `find` gives way to its `replace`, but only in the agent's own preamble and never in the model's command.
static char *edit_script(const Fields *shim, char *script) {
  char **replacement = all_of(shim, KEY_replace);
  for (char **text = all_of(shim, KEY_find); *text && *replacement; text++, replacement++) {
    const char *found = strstr(script, *text), *head_end = strstr(script, field(shim, KEY_head_end));
    if (found && head_end && found < head_end)
      script = JOIN(copy(script, (size_t)(found - script)), *replacement, found + strlen(*text));
  }
  return script;
}

static bool must_hide(const Fields *shim, const char *script) {
  char **word = all_of(shim, KEY_hide);
  while (*word && !strstr(script, *word)) word++;
  return *word;
}

// Whether a shell is given commands, with -c as in `bash -o pipefail -lc SCRIPT`, or on an input that is no terminal.
static bool is_given_command(char **command) {
  char **word = command + 1;
  for (; *word && (**word == '-' || **word == '+'); word++) {
    if (starts_with(*word, "--")) continue;
    if (strchr(*word, 'c')) return true;
    if (strpbrk(*word, "oO") && word[1]) word++;
  }
  return !*word && !isatty(STDIN_FILENO);
}

void be_shell(const Fields *shim, char **given) {
  const char *own_path = given[0];
  // A shell that runs a file may be a script that goes on to start the agent, which must still find the shim.
  bool may_be_call = !has(shim, KEY_needs_command) || is_given_command(given);
  bool has_left_path = has(shim, KEY_leaves_path) && may_be_call;
  if (has_left_path) leave_path(base_name(own_path));
  if (has(shim, KEY_call_variable) && !*variable(field(shim, KEY_call_variable))) may_be_call = false;
  size_t marked = find_mark(shim, given);
  bool is_inner = *variable("BERTH_CALL");
  bool is_call = may_be_call && (marked || !has(shim, KEY_mark)) && !(is_inner && has(shim, KEY_outermost));
  given[0] =
      choose_program(shim, !is_call && has(shim, KEY_other_variable) ? KEY_other_variable : KEY_program_variable);
  // With no program, the agent would have given the real shell its full path. A bare name must not lead here again.
  bool is_found = has(shim, KEY_program) && (has_left_path || strchr(given[0], '/'));
  if (has(shim, KEY_leaves_path) && !is_found) given[0] = program_behind(own_path);
  if (may_be_call && equal(variable("SHELL"), own_path)) set_variable("SHELL", given[0]);
  if (!is_call || may_write_state(shim, given)) exec_command(given);

  if (has(shim, KEY_variable_prefix)) {
    set_variable("BERTH_SESSION", variable(JOIN(field(shim, KEY_variable_prefix), "BERTH_SESSION")));
    set_variable("BERTH_STATE", variable(JOIN(field(shim, KEY_variable_prefix), "BERTH_STATE")));
  }
  apply_variables(shim);
  if (has(shim, KEY_agent_variable)) join_session(shim);
  // Inside a call, the variables are that call's own affair, unless this is the call of a nested agent.
  if (!is_inner || has(shim, KEY_agent_variable)) {
    load_held(shim, "variables");
    load_held(shim, "refreshed");
  }

  CallRequest request = {.command = given, .guards_sandbox = has(shim, KEY_writable_flag)};
  if (has(shim, KEY_held_output)) request.held_output = field(shim, KEY_held_output);
  char *script = marked ? edit_script(shim, given[marked]) : NULL;
  request.restores_stand_ins = script && script != given[marked];
  // A script that searches for processes would find itself among its shell's arguments.
  if (script && must_hide(shim, script)) {
    set_variable("BERTH_SCRIPT", script);
    request.hidden_script = script;
    script = field(shim, KEY_hidden_script);
  }
  if (script) given[marked] = script;
  run_call(&request);
}
