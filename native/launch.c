#include "launch.h"
#include "agent.h"
#include "command.h"
#include "link.h"
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// How long the supervisor may stay silent: before the agent starts, and after that. While it works, it says so.
enum { OPEN_MS = 1000, SILENCE_MS = 5000 };
// How long Node may take to start a supervisor, and a program that the supervisor asks for may run.
enum { NODE_MS = 70000, PROGRAM_MS = 10000, MOST_FAILURES = 3, MOST_SILENCES = 20 };
enum { FIRST_RETRY_MS = 100, RESTART_MS = 500, SLOWEST_RETRY_MS = 15000 };

typedef struct {
  const Fields *shim;
  Link link;
  // What was asked for, as parameters. A supervisor that has never heard of the session needs them again.
  const char *params;
  // The request that names the session and its agent.
  const char *started;
  bool was_joined;
} Launch;

char **berth_command(const Fields *shim, char **words) {
  List command = {0};
  for (char **word = all_of(shim, KEY_command); *word; word++) list_add(&command, *word);
  for (; *words; words++) list_add(&command, *words);
  return command.items;
}

// The line can be erased only if it does not wrap.
static void show_progress(const char *doing) {
  static bool is_shown;
  if ((!*doing && !is_shown) || !isatty(STDERR_FILENO) || equal(variable("TERM"), "dumb")) return;
  print(*doing ? JOIN("\r\033[K\033[?7l", doing, "\033[?7h") : "\r\033[K");
  is_shown = *doing;
}

// Until its final answer, the supervisor may tell what it is doing, and have programs run where this process is.
static const Fields *converse(Link *link, const char *request, long long patience) {
  if (request && !send_line(link, request, deadline_in(SILENCE_MS))) return NULL;
  const Fields *answer = NULL;
  while ((answer = next_answer(link, deadline_in(patience))) && (has(answer, KEY_wait) || has(answer, KEY_joined))) {
    if (has(answer, KEY_doing)) show_progress(field(answer, KEY_doing));
    if (!has(answer, KEY_run)) continue;
    apply_variables(answer);
    const char *output = output_of(all_of(answer, KEY_run), "", STREAMS_NONE, PROGRAM_MS, NULL);
    send_request(link, "launch.output", string_param("output", output), deadline_in(patience));
  }
  show_progress("");
  return answer && answer->is_valid ? answer : NULL;
}

// Node starts or replaces the supervisor, and gives its socket. If none can be had, it gives a plan of its own.
static const Fields *ask_node(const Launch *launch, char *need) {
  int status = 0;
  char **command = berth_command(launch->shim, (char *[]){"hook", "launch", need, NULL});
  const char *input = JOIN(request_line("launch.open", launch->params), launch->link.error ? launch->link.error : "");
  const char *answer = output_of(command, input, STREAMS_ERROR, NODE_MS, &status);
  return parse_fields(status == 0 ? answer : "");
}

static const Fields *open_session(Launch *launch) {
  Link *link = &launch->link;
  const char *request = request_line("launch.open", launch->params);
  for (int failures = 0, silences = 0;;) {
    const Fields *plan = converse(link, link->fd < 0 ? request : NULL, OPEN_MS);
    if (plan) return plan;
    // A silent supervisor may only be slow. Node can tell, and the request stands meanwhile.
    bool is_silent = link->fd >= 0 && link->is_silent;
    if (!is_silent) hang_up(link);
    bool gives_up = is_silent ? ++silences == MOST_SILENCES : ++failures == MOST_FAILURES;
    plan = ask_node(launch, gives_up ? "plan" : "supervisor-or-plan");
    link->address = field(plan, KEY_socket);
    if (*link->address && !has(plan, KEY_session) && !gives_up) continue;
    hang_up(link);
    return plan;
  }
}

static Program revive_supervisor(const Launch *launch) {
  return start_program(berth_command(launch->shim, (char *[]){"hook", "launch", "supervisor", NULL}));
}

// While the agent runs, this brings back a supervisor that has crashed or hangs, and joins one that was missing.
static void keep_link(Launch *launch, long long ping_ms) {
  Link *link = &launch->link;
  const char *ping = request_line("daemon.status", "");
  long long delay = FIRST_RETRY_MS;
  bool is_waiting = link->fd >= 0 && send_line(link, launch->started, deadline_in(SILENCE_MS));
  Deadline due = deadline_in(is_waiting ? SILENCE_MS : 0);
  Program reviver = 0;
  while (!await_agent(link->fd, due)) {
    bool was_connected = link->fd >= 0;
    for (const Fields *answer; (answer = next_answer(link, 0));) {
      if (has(answer, KEY_joined)) launch->was_joined = true;
      is_waiting = false;
      delay = RESTART_MS;
      due = deadline_in(ping_ms ? ping_ms : INT_MAX);
    }
    // The pid spreads the delays out, so that fifty sessions do not each start a supervisor.
    if (was_connected && link->fd < 0) due = deadline_in(link->heard_goodbye ? INT_MAX : delay + getpid() * 97L % 1500);
    bool has_revived = reviver && !is_running(reviver);
    if (has_revived) reviver = 0;
    if (!has_revived && milliseconds_until(due)) continue;

    if (link->fd < 0 && !link->heard_goodbye) {
      is_waiting = send_line(link, launch->started, deadline_in(SILENCE_MS));
      if (!is_waiting && !has_revived && !reviver) reviver = revive_supervisor(launch);
    } else if (link->fd >= 0 && is_waiting) {
      if (!has_revived && !reviver) reviver = revive_supervisor(launch);
    } else if (link->fd >= 0 && ping_ms) {
      is_waiting = send_line(link, ping, deadline_in(SILENCE_MS));
    }
    if (!has_revived) delay = delay < SLOWEST_RETRY_MS / 2 ? 2 * delay : SLOWEST_RETRY_MS;
    due = deadline_in(link->fd < 0 ? delay : SILENCE_MS);
  }
}

static void close_session(Launch *launch, const char *session) {
  Link *link = &launch->link;
  const char *request = request_line("launch.finish", JOIN(string_param("session", session), ending_params()));
  // A supervisor that never came is not worth the wait.
  if (link->fd < 0 && !launch->was_joined) return;
  const Fields *report = NULL;
  for (int failures = 0; failures < MOST_FAILURES; failures++) {
    if (link->fd >= 0 || send_line(link, launch->started, deadline_in(SILENCE_MS)))
      report = converse(link, request, SILENCE_MS);
    if (report || (link->fd >= 0 && link->is_silent)) break;
    // A supervisor that is dying still accepts for a moment, so only Node's word counts that there is one again.
    hang_up(link);
    if (!has(ask_node(launch, "supervisor"), KEY_socket)) break;
  }
  if (report) {
    say_lines(report);
    return;
  }
  if (!launch->was_joined) return;
  print("berth: the clean-up waits for the next supervisor, because this one does not answer. Run `berth doctor`.\n");
  revive_supervisor(launch);
}

void launch(const Fields *shim, char **command) {
  Launch launch = {.shim = shim, .link = {.address = address_of(shim), .fd = -1}};
  launch.params = JOIN(place_params(command), string_param("agent", field(shim, KEY_agent)),
                       string_param("options", field(shim, KEY_options)), ",\"launcher\":", decimal(getpid()),
                       ",\"time\":", decimal(deadline_in(0)));
  const Fields *plan = open_session(&launch);
  say_lines(plan);
  if (has(plan, KEY_exit)) exit((int)number_field(plan, KEY_exit));
  if (!plan->is_valid) print("berth: Berth can't be started, so this session is not supervised. Run: berth setup\n");
  apply_variables(plan);
  command = arguments_from(plan, command);
  const char *session = field(plan, KEY_session);
  if (!*session) run_unsupervised(command, plan);

  launch.was_joined = launch.link.fd >= 0;
  const char *agent = JOIN(",\"started\":", decimal(start_agent(command, plan)), string_param("session", session));
  launch.started =
      request_line("launch.started", JOIN(launch.params, agent, launch.was_joined ? "" : ",\"late\":true"));
  keep_link(&launch, number_field(plan, KEY_ping));
  close_session(&launch, session);
  exit_as_agent();
}
