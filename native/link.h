// Requests to the supervisor. A request is one line of JSON, and the result in an answer is a string of fields.
#pragma once
#include "fields.h"
#include "io.h"

typedef struct {
  const char *address;
  // -1 while there is no connection.
  int fd;
  Text unread;
  // Set before a request whose answer nobody will read. The supervisor then hangs up without one.
  bool is_leaving;
  // The supervisor was asked to exit, and so must not be started again.
  bool heard_goodbye;
  // The last answer that was an error, as its line.
  const char *error;
  // The last wait for an answer ran out.
  bool is_silent;
} Link;

// Each of these gives parameters for a request, with a comma before each.
char *string_param(const char *name, const char *value);
// A command, with this process's variables. The supervisor can't read them from the process.
char *command_params(char **command);
// The same, with where this process is.
char *place_params(char **command);

// Berth's folder for this process, and the socket that the supervisor has left word of there.
const char *root_of(const Fields *shim);
const char *address_of(const Fields *shim);

char *request_line(const char *operation, const char *params);
// Connects if need be.
bool send_line(Link *link, const char *line, Deadline deadline);
bool send_request(Link *link, const char *operation, const char *params, Deadline deadline);
// NULL if the deadline passes, or the supervisor has gone. The fields of an error are not valid.
const Fields *next_answer(Link *link, Deadline deadline);
// Like `next_answer`, but an answer with `wait` only says that another will come within that many milliseconds.
const Fields *final_answer(Link *link, Deadline deadline);
void hang_up(Link *link);
