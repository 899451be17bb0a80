#include "link.h"
#include "variables.h"
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// POSIX has the program declare this, though some C libraries do too.
extern char **environ;

enum { LONGEST_ANSWER = 4 << 20 };

static void add_string(Text *json, const char *string) {
  static const char DIGITS[] = "0123456789abcdef";
  text_append(json, "\"");
  while (*string) {
    size_t plain = 0;
    while ((unsigned char)string[plain] >= ' ' && string[plain] != '"' && string[plain] != '\\') plain++;
    text_add(json, string, plain);
    string += plain;
    if (!*string) break;
    text_add(json, (char[]){'\\', 'u', '0', '0', DIGITS[*string / 16], DIGITS[*string % 16]}, 6);
    string++;
  }
  text_append(json, "\"");
}

static void add_array(Text *json, const char *name, char **strings) {
  text_append(json, JOIN(",\"", name, "\":["));
  for (char **string = strings; string && *string; string++) {
    if (string != strings) text_append(json, ",");
    add_string(json, *string);
  }
  text_append(json, "]");
}

char *string_field(const char *name, const char *value) {
  Text json = {0};
  add_string(&json, value);
  return JOIN(",\"", name, "\":", json.bytes);
}

char *command_fields(char **command) {
  Text json = {0};
  List words = {0};
  for (; *command; command++) list_add(&words, *command);
  if (*variable("berth_script")) list_add(&words, JOIN(variable("berth_script")));
  add_array(&json, "argv", words.items);
  add_array(&json, "env", environ);
  return json.bytes;
}

void hang_up(Link *link) {
  if (link->fd >= 0) close(link->fd);
  *link = (Link){.fd = -1};
}

bool send_request(Link *link, const char *operation, const char *fields, Deadline deadline) {
  if (link->fd < 0 && *variable("berth_socket")) link->fd = connect_to(variable("berth_socket"));
  if (link->fd < 0) return false;
  Text line = {0};
  text_append(&line, JOIN("{\"v\":1,\"id\":1,\"op\":\"", operation, "\",\"pid\":", decimal(getpid())));
  if (link->is_leaving) text_append(&line, ",\"leaving\":true");
  text_append(&line, JOIN(",\"params\":{\"call\":", variable("berth_call")));
  text_append(&line, string_field("session", variable("berth_session")));
  text_append(&line, fields);
  text_append(&line, "}}\n");
  if (write_all(link->fd, line.bytes, line.length, deadline)) return true;
  hang_up(link);
  return false;
}

// JSON.stringify escapes only quotes, backslashes, control characters and halves of characters. A line with no result,
// such as an error, gives no statements.
static char *result_of(const char *line) {
  static const char START[] = "\"result\":\"", ESCAPES[] = "bfnrt", ESCAPED[] = "\b\f\n\r\t";
  const char *at = strstr(line, START);
  if (!at) return "";
  Text result = {0};
  for (at += strlen(START); *at && *at != '"'; at++) {
    char byte = *at;
    if (byte == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
      long code = strtol(copy(at + 2, 4), NULL, 16);
      byte = (char)(code > 0 && code < 128 ? code : '?');
      at += 5;
    } else if (byte == '\\' && at[1]) {
      const char *escape = strchr(ESCAPES, *++at);
      byte = *(escape ? &ESCAPED[escape - ESCAPES] : at);
    }
    text_add(&result, &byte, 1);
  }
  return *at ? text_string(&result) : "";
}

char *next_answer(Link *link, Deadline deadline) {
  while (link->fd >= 0) {
    Text *unread = &link->unread;
    char *end = memchr(text_string(unread), '\n', unread->length);
    if (end) {
      *end++ = '\0';
      char *result = result_of(unread->bytes);
      unread->length -= (size_t)(end - unread->bytes);
      memmove(unread->bytes, end, unread->length);
      return result;
    }
    if (!await_descriptor(link->fd, POLLIN, deadline)) break;
    char chunk[4096];
    ssize_t count = read(link->fd, chunk, sizeof chunk);
    if (count <= 0 || unread->length > LONGEST_ANSWER) hang_up(link);
    else text_add(unread, chunk, (size_t)count);
  }
  return NULL;
}
