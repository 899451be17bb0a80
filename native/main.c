// Berth's call helper. Under any name but its own it follows the route in the file NAME.route beside it.
#include "call.h"
#include "command.h"
#include "holder.h"
#include "io.h"
#include "route.h"
#include "system.h"
#include "variables.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] = "berth: " HELPER_NAME " is Berth's own. To run a command as a call, use $BERTH_SHELL.\n"
                            "  " HELPER_NAME " call PROGRAM [ARG]...\n"
                            "  " HELPER_NAME " route FILE [berth_NAME=VALUE]... -- [ARG]...\n"
                            "  " HELPER_NAME " hold FOLDER NAME AGENT_PID\n"
                            "  " HELPER_NAME " can-scope-signals\n";

static _Noreturn void route_arguments(const char *route, char **words) {
  for (; *words; words++) list_add(&arguments, *words);
  follow_route(route);
}

// The agent may have been given a symbolic link to the stand-in.
static const char *route_beside(const char *path) {
  const char *real = access(JOIN(path, ".route"), F_OK) == 0 ? NULL : realpath(path, NULL);
  return JOIN(real ? real : path, ".route");
}

int main(int count, char **given) {
  const char *path = JOIN(own_path());
  List copies = {0};
  list_add(&copies, HELPER_NAME);
  for (int at = 1; at < count; at++) list_add(&copies, JOIN(given[at]));
  char **words = copies.items + 1;
  find_arguments(count, given);
  retitle(HELPER_NAME);
  borrow_signals();

  const char *slash = strrchr(path, '/');
  bool is_stand_in = !equal(slash ? slash + 1 : path, HELPER_NAME);
  if (is_stand_in) route_arguments(route_beside(path), words);
  if (count >= 3 && equal(words[0], "call")) run_call(words + 1);
  if (count >= 4 && equal(words[0], "route")) {
    char **rest = words + 2;
    for (; *rest && is_own_name(*rest); rest++) assign(*rest);
    if (*rest && equal(*rest, "--")) route_arguments(words[1], rest + 1);
  }
  if (count >= 5 && equal(words[0], "hold")) {
    retitle(BYSTANDER_NAME);
    return hold(words[1], words[2], (pid_t)to_number(words[3]));
  }
  if (count == 2 && equal(words[0], "can-scope-signals")) return scope_signals() ? 0 : 1;
  print(USAGE);
  return 2;
}
