// The session that a call belongs to, and the marks that say so.
#pragma once
#include "fields.h"

typedef struct {
  const char *id, *folder;
  const Fields *settings;
  // The session's part of a tag. Zero where processes carry no tag.
  long long tag;
  // Whether the helper has opened the descriptor that marks a process where there is no tag.
  bool has_mark;
} Session;

char *session_folder(void);
// Reads the settings of $BERTH_SESSION. False if there are none, or this process may not make calls in that session.
bool open_session(Session *session);
// Gives the call its work tree's port. The agent's own variables may not do: it may have moved to another work tree,
// joined late, or kept them from its commands.
void give_port(const Session *session);
// Marks this process, and so all that it starts, as the call's.
void mark_call(Session *session, long long call, const char *call_file);
// For a command that can't be a call because a sandbox keeps it from writing. It is still marked as the session's.
void mark_session(Session *session);
