#include "freshness.h"
#include "link.h"
#include "variables.h"
#include <sys/stat.h>

#ifdef __APPLE__
#define CHANGE_TIME st_ctimespec
#else
#define CHANGE_TIME st_ctim
#endif

// src/config/stamp.ts makes the same text.
static const char *stamp_of(const char *path) {
  struct stat found;
  if (stat(path, &found) != 0) return "none";
  return JOIN(decimal((long long)(found.st_ino & 0xffffffff)), " ", decimal(found.st_size), " ",
              decimal(found.CHANGE_TIME.tv_sec), " ", decimal(found.CHANGE_TIME.tv_nsec));
}

bool renew_settings(void) {
  const char *source = variable("berth_source");
  if (!*source || equal(stamp_of(source), variable("berth_source_stamp"))) return false;
  set_variable("berth_session", variable("BERTH_SESSION"));
  // The call has no number yet.
  set_variable("berth_call", "0");
  Link link = {.fd = -1};
  Deadline deadline = deadline_in(number_variable("berth_source_patience"));
  // The answer is not followed, so a sandboxed command gains nothing by replacing the socket.
  bool answered = send_request(&link, "call.settings", "", deadline) && next_answer(&link, deadline);
  hang_up(&link);
  return answered;
}
