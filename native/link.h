// The connection to the supervisor. A request is one line of JSON, and the result in an answer is a string of
// statements.
#pragma once
#include "io.h"
#include "text.h"

typedef struct {
  // -1 while there is no connection.
  int fd;
  Text unread;
  // Set before a request whose answer nobody will read. The supervisor then hangs up without one.
  bool is_leaving;
} Link;

// Connects to ${berth_socket} if need be. `fields` are added to the parameters, each with a comma before it.
bool send_request(Link *link, const char *operation, const char *fields, Deadline deadline);
char *string_field(const char *name, const char *value);
// The command and its variables, as fields of a request. The supervisor can't read them from this process.
char *command_fields(char **command);
// The statements in the next answer. NULL if the deadline passes, or the supervisor has gone.
char *next_answer(Link *link, Deadline deadline);
void hang_up(Link *link);
