#include "record.h"
#include "io.h"
#include "text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

bool start_record(const Session *session, Record *record) {
  // An earlier call may have had this pid, and still own a server.
  for (record->number = getpid();; record->number++) {
    record->path = JOIN(session->folder, "/calls/", decimal(record->number));
    if (write_file(record->path, O_CREAT | O_EXCL, JOIN("start ", decimal(getpid()), "\n"))) return true;
    if (errno != EEXIST) break;
  }
  unlink(record->path);
  return false;
}

// In the form of sh's `times`, as version 1 of this file has it.
static char *duration(struct timeval time) {
  return JOIN("0m", decimal(time.tv_sec), ".", decimal(1000 + time.tv_usec / 1000) + 1, "s");
}

void end_record(const Record *record, int status, bool told, bool stopped) {
  struct rusage used = {0};
  getrusage(RUSAGE_CHILDREN, &used);
  const char *lines = JOIN("0m0s 0m0s\n", duration(used.ru_utime), " ", duration(used.ru_stime), "\nend ",
                           decimal(status), told ? " told" : "", stopped ? " stopped" : "", "\n");
  // The supervisor takes a file with no end for a call that the agent killed, and stops what that call left running.
  if (!write_file(record->path, O_APPEND, lines)) unlink(record->path);
}

char *take_messages(const Session *session) {
  const char *shared = JOIN(session->folder, "/messages");
  const char *taken = JOIN(shared, ".", decimal(getpid()));
  // Renaming lets only one of several calls that end together have them.
  if (access(shared, F_OK) != 0 || rename(shared, taken) != 0) return "";
  char *messages = read_file(taken);
  unlink(taken);
  return messages;
}
