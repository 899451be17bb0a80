#include "caps.h"
#include "io.h"
#include <sys/stat.h>

#define TREE "/../.."

long long read_counter(const char *group, const char *file, const char *key) {
  const char *found = line_after(read_file(JOIN(group, "/", file)), key);
  return found ? to_number(found) : 0;
}

long long tree_refusals(const char *group) { return read_counter(JOIN(group, TREE), "pids.events.local", "max "); }

static const char *size_text(long long bytes) {
  const long long mebibytes = (bytes / 524288 + 1) / 2, tenths = (mebibytes * 10 + 512) / 1024;
  return mebibytes < 1024 ? JOIN(decimal(mebibytes), " MiB")
                          : JOIN(decimal(tenths / 10), ".", decimal(tenths % 10), " GiB");
}

static Finding describe(const Fields *settings, const char *cap, long long limit, long long peak) {
  // Linux before 5.19 keeps no peak.
  if (peak == 0) peak = limit;
  bool is_memory = starts_with(cap, "memory");
  const char *sentence = value_named(settings, KEY_wording, cap);
  sentence = fill(sentence ? sentence : "", "<limit>", is_memory ? size_text(limit) : decimal(limit));
  sentence = fill(sentence, "<peak>", is_memory ? size_text(peak) : decimal(peak));
  return (Finding){JOIN(cap, " ", decimal(limit), " ", decimal(peak)), sentence};
}

// The bound that stands for the machine's memory has a file that can only be written. Root can read it all the same.
static bool is_machine_bound(const char *group) {
  struct stat file;
  return stat(JOIN(group, "/memory.max"), &file) == 0 && !(file.st_mode & S_IRUSR);
}

// The innermost limit that was hit counts.
static Finding describe_memory(const Fields *settings, const char *group) {
  static const char *const SCOPES[][2] = {{"memory call", ""}, {"memory tree", TREE}, {"memory total", TREE "/.."}};
  long long peak = read_counter(group, "memory.peak", "");
  for (size_t at = 0; at < sizeof SCOPES / sizeof *SCOPES; at++) {
    const char *limiting = JOIN(group, SCOPES[at][1]);
    long long limit = read_counter(limiting, "memory.max", "");
    if (limit && !is_machine_bound(limiting) && read_counter(limiting, "memory.events.local", "oom "))
      return describe(settings, SCOPES[at][0], limit, peak);
  }
  return describe(settings, "memory machine", 0, peak);
}

Finding find_kernel_cap(const Fields *settings, const char *group, long long tree_refusals_before, int status) {
  if (read_counter(group, "memory.events", "oom_kill ")) return describe_memory(settings, group);
  // Linux 6.1 counts a refused fork on the call that forked. 6.12 counts the tree's refusals on the tree alone.
  bool was_refused = read_counter(group, "pids.events", "max ");
  if (was_refused || tree_refusals(group) > tree_refusals_before) {
    long long peak = read_counter(group, "pids.peak", ""), own_limit = read_counter(group, "pids.max", "");
    if (was_refused && (peak == 0 || peak >= own_limit)) return describe(settings, "tasks call", own_limit, peak);
    // A small call that succeeded is taken for a bystander.
    if (was_refused || status != 0 || peak >= (number_field(settings, KEY_tree_tasks) + 3) / 4)
      return describe(settings, "tasks tree", read_counter(JOIN(group, TREE), "pids.max", ""), peak);
  }
  long long least = number_field(settings, KEY_least_left);
  bool left_files =
      read_counter(group, "memory.current", "") > least && read_counter(group, "memory.stat", "shmem ") > least;
  return (Finding){left_files ? "left-files" : "", ""};
}
