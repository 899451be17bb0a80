// The roles that only put a question: hooks, and the stand-ins for tools.
#include "command.h"
#include "launch.h"
#include "link.h"
#include "path.h"
#include "roles.h"
#include <limits.h>
#include <string.h>
#include <unistd.h>

// A hook has Node to fall back on. A container that misses its labels is lost to its session, so a filter waits longer.
enum { INPUT_MS = 500, SILENCE_MS = 2000, FILTER_MS = 10000, NODE_MS = 30000 };

// The fields are not valid if no answer comes.
static const Fields *ask(const Fields *shim, const char *operation, const char *params, long long patience) {
  Link link = {.address = address_of(shim), .fd = -1};
  Deadline deadline = deadline_in(patience);
  const Fields *answer = send_request(&link, operation, params, deadline) ? final_answer(&link, deadline) : NULL;
  hang_up(&link);
  return answer ? answer : parse_fields("");
}

const char *serve_hook(const Fields *shim, char **words, const char *input, Streams streams) {
  List command = {0};
  list_add(&command, "hook");
  list_add(&command, field(shim, KEY_agent));
  for (; *words; words++) list_add(&command, *words);
  const Fields *answer =
      ask(shim, "hook.run", JOIN(place_params(command.items + 1), string_param("input", input)), SILENCE_MS);
  if (has(answer, KEY_output)) return field(answer, KEY_output);
  // The supervisor is missing, or this is work that would hold it up.
  return output_of(berth_command(shim, command.items), input, streams, NODE_MS, NULL);
}

void be_hook(const Fields *shim, char **given) {
  const char *output =
      serve_hook(shim, given + 1, read_until(STDIN_FILENO, deadline_in(INPUT_MS), NULL), STREAMS_ERROR);
  write_all(STDOUT_FILENO, output, strlen(output), deadline_in(SILENCE_MS));
  // A hook that fails could block the agent.
  _exit(0);
}

void be_filter(const Fields *shim, char **given) {
  char **command = arguments_from(ask(shim, "containers.command", place_params(given), FILTER_MS), given);
  command[0] = base_name(given[0]);
  leave_path(command[0]);
  exec_command(command);
}

void be_deputy(const Fields *shim, char **given) {
  given[0] = base_name(given[0]);
  leave_path(given[0]);
  char **command = berth_command(shim, given);
  if (*variable("BERTH_NODE")) command[0] = JOIN(variable("BERTH_NODE"));
  int status = 0;
  // It answers once it has taken the request on. `killall -w` then waits without a deadline.
  if (equal(output_of(command, "", STREAMS_ASIDE, INT_MAX, &status), "taken\n")) _exit(status);
  exec_command(given);
}
