#include "call.h"
#include "caps.h"
#include "command.h"
#include "group.h"
#include "link.h"
#include "path.h"
#include "process-group.h"
#include "record.h"
#include "relay.h"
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
// How long the output may stay open after the shell has exited. That is ample for a filter, as in `> >(tee log)`.
enum { LATE_OUTPUT_MS = 2000 };

typedef struct {
  const CallRequest *request;
  Session session;
  Record record;
  // The call's cgroup, which is empty where there are none.
  const char *group;
  // The number of the call that this one was started in.
  const char *outer;
  long long patience, tree_refusals;
  Link link;
  bool announced, answered;
  // A limit or the user has ended the call, whatever status its shell gives.
  bool cut_short;
  // The supervisor's word that it has paused the call, while that holds.
  const Fields *pause;
  // What to print when the command has ended, unless a cap stopped it.
  const char *note;
  Child child;
  Copier copier;
} Call;

static bool tell_supervisor(Call *call, const char *operation, const char *params, Deadline deadline) {
  List words = {0};
  for (char **word = call->request->command; *word; word++) list_add(&words, *word);
  if (call->request->hidden_script) list_add(&words, call->request->hidden_script);
  // A supervisor that missed the start has never seen the command.
  params = JOIN(",\"call\":", decimal(call->record.number), string_param("session", call->session.id), params,
                call->answered ? "" : command_params(words.items));
  return send_request(&call->link, operation, params, deadline);
}

static void announce(Call *call, Deadline deadline) {
  call->announced = true;
  const char *params = JOIN(string_param("patience", decimal(call->patience)), string_param("outer", call->outer));
  tell_supervisor(call, "call.start", params, deadline);
}

static void await_turn(Call *call) {
  Deadline deadline = deadline_in(call->patience);
  announce(call, deadline);
  const Fields *answer = final_answer(&call->link, deadline);
  call->answered = answer;
  if (answer) apply_variables(answer);
}

static void resume(Call *call) {
  thaw_group(call->group);
  for (char **pid = all_of(call->pause, KEY_paused); *pid; pid++) {
    if ((pid_t)to_number(*pid) > 0) kill((pid_t)to_number(*pid), SIGCONT);
  }
  call->pause = NULL;
  step_back();
}

// Meanwhile the supervisor may send `pause`, to say that it has paused the call for at most that many milliseconds.
// Nobody else would resume the call if that supervisor died.
static int await_end(Call *call) {
  Deadline resume_at = 0, announce_at = deadline_in(number_field(call->session.settings, KEY_quiet));
  int ending = 0, refusals = watch_refused_forks(call->group);
  for (;;) {
    if (kill_at_task_cap(call->group, refusals)) call->cut_short = true;
    if (has_ended(&call->child, &ending)) break;
    if (!call->announced && !milliseconds_until(announce_at)) announce(call, deadline_in(ANNOUNCE_MS));
    for (const Fields *answer; (answer = next_answer(&call->link, 0));) {
      call->answered = true;
      // An answer to `call.start` that came too late has nothing left to change.
      if (!has(answer, KEY_pause)) continue;
      call->pause = number_field(answer, KEY_pause) ? answer : NULL;
      call->note = field(answer, KEY_note);
      resume_at = deadline_in(number_field(answer, KEY_pause));
      if (has(answer, KEY_paused)) step_aside();
      else step_back();
    }
    // A paused command could not act on the agent's signal to stop.
    if (call->pause && (call->link.fd < 0 || !milliseconds_until(resume_at) || was_stopped())) resume(call);
    struct pollfd events[] = {{.fd = call->child.wake_fd, .events = POLLIN},
                              {.fd = call->link.fd, .events = POLLIN},
                              {.fd = refusals, .events = POLLPRI}};
    int wait_ms = call->pause ? milliseconds_until(resume_at) : -1;
    poll(events, 3, call->announced ? wait_ms : milliseconds_until(announce_at));
  }
  // What the command left running must not stay paused with nobody to watch over it.
  if (call->pause) resume(call);
  return ending;
}

// The supervisor notes in the call's file a cap that it applied. One that the kernel applied shows in the counters.
static Finding find_cap(Call *call, int status) {
  const char *record = read_file(call->record.path);
  const char *noted = line_after(record, "cap "), *explanation = line_after(record, "say ");
  if (noted) {
    if (!equal(noted, "none")) call->cut_short = true;
    return (Finding){noted, explanation ? explanation : ""};
  }
  if (!*call->group) return (Finding){"", ""};
  Finding found = find_kernel_cap(call->session.settings, call->group, call->tree_refusals, status);
  if (starts_with(found.cap, "memory ")) call->cut_short = true;
  if (*found.cap) write_file(call->record.path, O_APPEND, JOIN("cap ", found.cap, "\n"));
  return found;
}

static bool report_end(Call *call, const char *cap, int status, Deadline deadline) {
  const char *populated = *call->group ? decimal(read_counter(call->group, "cgroup.events", "populated ")) : "";
  const char *params =
      JOIN(",\"status\":", decimal(status), string_param("cap", cap), string_param("populated", populated));
  return tell_supervisor(call, "call.end", params, deadline);
}

// A supervisor that answers may word the cap better. A new connection has no earlier answers to be confused with.
static const char *ask_for_explanation(Call *call, Finding found, int status) {
  hang_up(&call->link);
  Deadline deadline = deadline_in(END_MS);
  const Fields *answer = report_end(call, found.cap, status, deadline) ? next_answer(&call->link, deadline) : NULL;
  if (!answer || !has(answer, KEY_explanation)) return found.explanation;
  const char *sentences = "";
  for (char **sentence = all_of(answer, KEY_explanation); *sentence; sentence++)
    sentences = JOIN(sentences, " ", *sentence);
  return sentences + 1;
}

static const char *late_output_file(const Call *call) {
  return JOIN(call->session.folder, "/output/", decimal(call->record.number));
}

// Lets the output end, and gives the line for a background process that held it. Only the supervisor can name that.
static const char *end_output(Call *call) {
  if (!finish_output(&call->copier, LATE_OUTPUT_MS)) return "";
  hang_up(&call->link);
  Deadline deadline = deadline_in(END_MS);
  bool has_asked = tell_supervisor(call, "call.holder", JOIN(",\"copier\":", decimal(call->copier.pid)), deadline);
  const Fields *answer = has_asked ? next_answer(&call->link, deadline) : NULL;
  const char *line = fill(call->request->held_output, "<file>", printable(late_output_file(call)));
  return JOIN(fill(line, "<holder>", answer ? field(answer, KEY_output) : ""), "\n");
}

// Returns whether the agent was told of a cap.
static bool finish(Call *call, Finding found, int status) {
  const char *held = end_output(call);
  const char *explanation = *found.cap ? ask_for_explanation(call, found, status) : "";
  const char *last = *explanation ? explanation : call->note;
  const char *lines = JOIN(held, take_messages(&call->session), last, *last ? "\n" : "");
  // The command's last line may be unfinished.
  if (*lines) print(JOIN("\n", lines));
  end_record(&call->record, status, *explanation, was_stopped());
  call->link.is_leaving = true;
  if (!*found.cap) report_end(call, "", status, 0);
  return *explanation;
}

// Gives the call its variables, its file and its marks. If it can have no file, this process becomes the command.
static void begin(Call *call) {
  const CallRequest *request = call->request;
  if (!open_session(&call->session)) exec_command(request->command);
  const Fields *settings = call->session.settings;
  give_port(&call->session);
  add_stand_ins(settings);
  if (!request->restores_stand_ins) redirect_start_up(settings, request->command);
  if (!start_record(&call->session, &call->record)) {
    mark_session(&call->session);
    exec_command(request->command);
  }
  call->outer = JOIN(variable("BERTH_CALL"));
  mark_call(&call->session, call->record.number, call->record.path);
  call->link.address = field(settings, KEY_socket);
  // A sandboxed command could replace a socket in /tmp, and its answers would then take effect outside the sandbox.
  if (!request->guards_sandbox || !has(settings, KEY_socket_is_exposed))
    call->patience = number_field(settings, KEY_patience);
}

void run_call(const CallRequest *request) {
  Call call = {.request = request, .link.fd = -1, .copier = NO_COPIER, .group = "", .note = ""};
  begin(&call);
  const Fields *settings = call.session.settings;
  const char *group = JOIN(field(settings, KEY_group), "/call-", decimal(call.record.number));
  if (has(settings, KEY_group) && mkdir(group, 0755) == 0) call.group = group;
  // It starts before there is a connection, which it would keep open.
  if (request->held_output) call.copier = start_copier(late_output_file(&call));
  if (call.patience) await_turn(&call);
  limit_group(call.group, settings);
  if (*call.group) call.tree_refusals = tree_refusals(call.group);

  if (!start_child(request->command, call.group, has(settings, KEY_scope_signals), &call.copier, &call.child)) {
    unlink(call.record.path);
    exec_command(request->command);
  }
  close_inherited(call.session.has_mark);
  // Without a tag, as on the tests' model of macOS, the helper does as it would on a Mac.
  if (call.child.leads_group) tie_group(call.child.pid, call.session.tag != 0);
  int ending = await_end(&call), status = status_of(ending);
  untie_group();
  Finding found = find_cap(&call, status);
  // A shell that outlived a stop by a moment can still exit with 0, and the agent must not take that for success.
  if (call.cut_short && status != 128 + SIGKILL) status = 128 + SIGTERM;
  // Some agents drop the output of a shell that a signal ended, and the explanation with it.
  if (!finish(&call, found, status) && WIFSIGNALED(ending)) die_by(WTERMSIG(ending));
  _exit(status);
}
