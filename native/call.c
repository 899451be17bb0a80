#include "call.h"
#include "command.h"
#include "freshness.h"
#include "group.h"
#include "link.h"
#include "process-group.h"
#include "record.h"
#include "relay.h"
#include "statements.h"
#include "upgrade.h"
#include "variables.h"
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// How long a supervisor that does not answer can hold up a cap's explanation.
enum { END_MS = 500 };
// How long it can hold up the helper, while the command already runs, by not reading a long command.
enum { ANNOUNCE_MS = 50 };

typedef struct {
  char **command;
  Session session;
  Record record;
  const char *group;
  Link link;
  bool announced, answered;
  // A limit or the user has ended the call, whatever status its shell gives.
  bool cut_short;
  Child child;
} Call;

static void announce(Call *call, Deadline deadline) {
  call->announced = true;
  const char *fields = JOIN(command_fields(call->command), string_field("patience", variable("berth_patience")),
                            string_field("outer", variable("berth_outer")));
  send_request(&call->link, "call.start", fields, deadline);
}

// Follows the answer to `call.start`. One that sets ${berth_wait} is followed by another within that many milliseconds.
static void await_start(Call *call, Deadline deadline) {
  for (const char *answer; (answer = next_answer(&call->link, deadline));) {
    call->answered = true;
    set_variable("berth_wait", "");
    run_statements(answer, NULL);
    if (!number_variable("berth_wait")) return;
    deadline = deadline_in(number_variable("berth_wait"));
  }
}

static void resume(const Call *call) {
  thaw_group(call->group);
  char *pids = JOIN(variable("berth_paused"));
  for (const char *pid = strsep(&pids, " "); pid; pid = strsep(&pids, " ")) {
    if ((pid_t)to_number(pid) > 0) kill((pid_t)to_number(pid), SIGCONT);
  }
  set_variable("berth_pause", "");
  step_back();
}

// Meanwhile the supervisor may set ${berth_pause}, to say that it has paused the call for at most that many
// milliseconds. Nobody else would resume the call if that supervisor died.
static int await_end(Call *call) {
  Deadline resume_at = 0, announce_at = deadline_in(number_variable("berth_quiet"));
  int ending = 0, refusals = watch_refused_forks(call->group);
  for (;;) {
    if (kill_at_task_cap(call->group, refusals)) call->cut_short = true;
    if (has_ended(&call->child, &ending)) break;
    if (!call->announced && !milliseconds_until(announce_at)) announce(call, deadline_in(ANNOUNCE_MS));
    for (const char *answer; (answer = next_answer(&call->link, 0));) {
      call->answered = true;
      // An answer to `call.start` that came too late has nothing left to change.
      if (!starts_with(answer, "berth_pause=")) continue;
      run_statements(answer, NULL);
      resume_at = deadline_in(number_variable("berth_pause"));
      if (*variable("berth_paused")) step_aside();
      else step_back();
    }
    // A paused command could not act on the agent's signal to stop.
    bool is_over = call->link.fd < 0 || !milliseconds_until(resume_at) || was_stopped();
    if (number_variable("berth_pause") && is_over) resume(call);
    struct pollfd events[] = {{.fd = call->child.wake_fd, .events = POLLIN},
                              {.fd = call->link.fd, .events = POLLIN},
                              {.fd = refusals, .events = POLLPRI}};
    int wait_ms = number_variable("berth_pause") ? milliseconds_until(resume_at) : -1;
    poll(events, 3, call->announced ? wait_ms : milliseconds_until(announce_at));
  }
  // What the command left running must not stay paused with nobody to watch over it.
  if (number_variable("berth_pause")) resume(call);
  return ending;
}

static bool report_end(Call *call, int status, Deadline deadline) {
  // A supervisor that missed the start has never seen the command.
  const char *command = call->answered ? "" : command_fields(call->command);
  const char *fields = JOIN(",\"status\":", decimal(status), string_field("cap", variable("berth_cap")),
                            string_field("populated", variable("berth_populated")), command);
  return send_request(&call->link, "call.end", fields, deadline);
}

static void run_block(char **operands) { run_statements(operands[0], NULL); }
static const Action ENDING_ACTIONS[] = {{"run", 1, run_block}, {0}};

// Whether a cap fired. The supervisor notes in the call's file one that it applied. For those that the kernel applies,
// the session's settings have statements that read the group's counters. Either way ${berth_explanation} is set.
static bool find_cap(Call *call) {
  const char *record = read_file(call->record.path);
  const char *noted = line_after(record, "cap ");
  if (noted) {
    set_variable("berth_cap", noted);
    if (!equal(noted, "none")) call->cut_short = true;
    const char *explanation = line_after(record, "say ");
    set_variable("berth_explanation", explanation ? explanation : "");
    return true;
  }
  if (*call->group) run_statements(variable("berth_ending"), ENDING_ACTIONS);
  if (!*variable("berth_cap")) return false;
  if (starts_with(variable("berth_cap"), "memory ")) call->cut_short = true;
  write_file(call->record.path, O_APPEND, JOIN("cap ", variable("berth_cap"), "\n"));
  return true;
}

// A shell that outlived a stop by a moment can still exit with 0, and the agent must not take that for success.
static int stopped_status(int status) { return status == 128 + SIGKILL ? status : 128 + SIGTERM; }

// Returns whether the agent was told of a cap.
static bool finish(Call *call, bool capped, int status) {
  if (capped) {
    // A supervisor that answers may word it better. A new connection has no earlier answers to be confused with.
    hang_up(&call->link);
    Deadline deadline = deadline_in(END_MS);
    const char *answer = report_end(call, status, deadline) ? next_answer(&call->link, deadline) : NULL;
    if (answer) run_statements(answer, NULL);
  }
  bool told = explain_for_first_release(&call->session, &call->record, call->group, status);
  const char *explanation = told ? "" : variable("berth_explanation");
  const char *note = *variable("berth_note") && !*explanation ? JOIN(variable("berth_note"), "\n") : "";
  const char *lines = JOIN(take_messages(&call->session), note, explanation, *explanation ? "\n" : "");
  told = told || *explanation;
  // The command's last line may be unfinished.
  if (*lines) print(JOIN("\n", lines));
  end_record(&call->record, status, told, was_stopped());
  call->link.is_leaving = true;
  if (!capped) report_end(call, status, 0);
  return told;
}

void run_call(char **command) {
  Call call = {.command = command, .link.fd = -1, .group = ""};
  set_variable("berth_program", command[0]);
  if (!open_session(&call.session)) exec_command(command);
  if (renew_settings() && !open_session(&call.session)) exec_command(command);
  if (!start_record(&call.session, &call.record)) {
    mark_session(&call.session);
    exec_command(command);
  }
  set_variable("berth_session", variable("BERTH_SESSION"));
  set_variable("berth_call", decimal(call.record.number));
  set_variable("berth_outer", variable("BERTH_CALL"));
  mark_call(&call.session, call.record.number, call.record.path);

  Deadline deadline = deadline_in(number_variable("berth_patience"));
  if (number_variable("berth_patience") || !number_variable("berth_quiet")) announce(&call, deadline);
  const char *group = JOIN(call.session.group, "/call-", variable("berth_call"));
  if (*call.session.group && mkdir(group, 0755) == 0) call.group = group;
  set_variable("berth_group", call.group);
  if (number_variable("berth_patience")) await_start(&call, deadline);
  limit_group(call.group);

  if (!start_child(command, call.group, &call.child)) {
    unlink(call.record.path);
    exec_command(command);
  }
  close_inherited(*variable("berth_marked"));
  // Where the kernel's means are off, as they are in the portable tests, the helper does as it would on macOS.
  if (call.child.leads_group) tie_group(call.child.pid, call.session.tag != 0);
  int ending = await_end(&call);
  untie_group();
  int status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
  set_variable("berth_status", decimal(status));
  bool capped = find_cap(&call);
  if (call.cut_short) status = stopped_status(status);
  // Some agents drop the output of a shell that a signal ended, and the explanation with it.
  if (!finish(&call, capped, status) && WIFSIGNALED(ending)) die_by(WTERMSIG(ending));
  _exit(status);
}
