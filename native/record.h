// The call's file, sessions/ID/calls/NUMBER. It is what a supervisor goes by, so that nothing is lost when one dies.
// Its lines are: `start PID`; `cap …` and `say TEXT` if a cap fired; the CPU used; `end STATUS [told] [stopped]`.
#pragma once
#include "session.h"

typedef struct {
  long long number;
  const char *path;
} Record;

bool start_record(const Session *session, Record *record);
// `told` means that the agent was told of the cap, and `stopped` that it ended the call itself.
void end_record(const Record *record, int status, bool told, bool stopped);
// Takes the lines that the supervisor left for the session's next call to print.
char *take_messages(const Session *session);
