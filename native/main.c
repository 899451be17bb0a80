// Berth's helper. Under any name but its own it is a shim, and the file NAME.berth beside it says of which kind.
#include "call.h"
#include "command.h"
#include "holder.h"
#include "io.h"
#include "launch.h"
#include "path.h"
#include "roles.h"
#include "system.h"
#include <unistd.h>

static const char USAGE[] = "berth: " HELPER_NAME " is Berth's own. To run a command as a call, use $BERTH_SHELL.\n"
                            "  " HELPER_NAME " call PROGRAM [ARG]...\n"
                            "  " HELPER_NAME " hold FOLDER NAME AGENT_PID\n"
                            "  " HELPER_NAME " can-scope-signals\n";

static _Noreturn void be_shim(char **given) {
  const Fields *shim = parse_fields(read_file(shim_file(given[0])));
  const char *role = field(shim, KEY_role), *name = base_name(given[0]);
  // A launcher keeps the agent's name and arguments.
  if (equal(role, "launcher")) be_launcher(shim, given);
  retitle(HELPER_NAME);
  if (equal(role, "shell")) be_shell(shim, given);
  if (equal(role, "hook")) be_hook(shim, given);
  if (equal(role, "filter")) be_filter(shim, given);
  if (equal(role, "deputy")) be_deputy(shim, given);
  // The file is lost or damaged, and the program of this name must run all the same.
  if (equal(name, "berth-hook")) _exit(0);
  given[0] = equal(name, "berth-shell") ? JOIN(variable("BERTH_REAL_SHELL")) : program_behind(given[0]);
  exec_command(given);
}

int main(int count, char **given) {
  List copies = {0};
  list_add(&copies, JOIN(own_path()));
  for (int at = 1; at < count; at++) list_add(&copies, JOIN(given[at]));
  char **words = copies.items + 1;
  find_arguments(count, given);
  borrow_signals();

  // `berth run` becomes this program, with the agent's command for its arguments.
  const Fields *request = parse_fields(variable("BERTH_LAUNCH"));
  if (request->is_valid && count > 0) {
    set_variable("BERTH_LAUNCH", NULL);
    rename_process(base_name(given[0]));
    copies.items[0] = JOIN(given[0]);
    launch(request, copies.items);
  }
  if (!equal(base_name(copies.items[0]), HELPER_NAME)) be_shim(copies.items);
  retitle(HELPER_NAME);
  if (count >= 3 && equal(words[0], "call")) run_call(&(CallRequest){.command = words + 1});
  if (count >= 5 && equal(words[0], "hold")) {
    retitle(BYSTANDER_NAME);
    return hold(words[1], words[2], (pid_t)to_number(words[3]));
  }
  if (count == 2 && equal(words[0], "can-scope-signals")) return scope_signals() ? 0 : 1;
  print(USAGE);
  return 2;
}
