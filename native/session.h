// The session that a call belongs to, and the marks that say so.
#pragma once
#include <stdbool.h>

typedef struct {
  const char *folder;
  // The cgroup in which each call gets its own. Empty where there are none.
  const char *group;
  // The session's part of a tag. Zero where processes carry no tag.
  long long tag;
} Session;

char *session_folder(void);
// Reads the settings of $BERTH_SESSION. False if there are none, or this process may not make calls in that session.
bool open_session(Session *session);
// The id of the session that this process is part of, or an empty string.
const char *own_session(const char *state);
// Marks this process, and so all that it starts, as the call's.
void mark_call(const Session *session, long long call, const char *call_file);
// For a command that can't be a call because a sandbox keeps it from writing. It is still marked as the session's.
void mark_session(const Session *session);
