#include "link.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 8 << 20 };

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

static void add_array(Text *json, const char *start, char **strings) {
  text_append(json, start);
  for (char **string = strings; string && *string; string++) {
    if (string != strings) text_append(json, ",");
    add_string(json, *string);
  }
  text_append(json, "]");
}

char *string_param(const char *name, const char *value) {
  Text json = {0};
  add_string(&json, value);
  return JOIN(",\"", name, "\":", json.bytes);
}

char *command_params(char **command) {
  Text json = {0};
  add_array(&json, ",\"argv\":[", command);
  add_array(&json, ",\"env\":[", all_variables());
  return json.bytes;
}

char *place_params(char **command) {
  return JOIN(command_params(command), string_param("cwd", current_directory()),
              string_param("namespace", pid_namespace()));
}

const char *root_of(const Fields *shim) {
  return *variable("BERTH_HOME") ? variable("BERTH_HOME") : field(shim, KEY_root);
}

const char *address_of(const Fields *shim) {
  return field(parse_fields(read_file(JOIN(root_of(shim), "/", address_name()))), KEY_socket);
}

void hang_up(Link *link) {
  if (link->fd >= 0) close(link->fd);
  link->fd = -1;
  link->unread.length = 0;
}

static char *line_of(const char *operation, const char *params, bool is_leaving) {
  return JOIN("{\"v\":1,\"id\":1,\"op\":\"", operation, "\",\"pid\":", decimal(getpid()),
              equal(variable("BERTH_DEBUG"), "1") ? ",\"debug\":true" : "", is_leaving ? ",\"leaving\":true" : "",
              ",\"params\":{", params + (*params == ','), "}}\n");
}

char *request_line(const char *operation, const char *params) { return line_of(operation, params, false); }

bool send_line(Link *link, const char *line, Deadline deadline) {
  if (link->fd < 0 && *link->address) link->fd = connect_to(link->address);
  if (link->fd >= 0 && write_all(link->fd, line, strlen(line), deadline)) return true;
  hang_up(link);
  return false;
}

bool send_request(Link *link, const char *operation, const char *params, Deadline deadline) {
  return send_line(link, line_of(operation, params, link->is_leaving), deadline);
}

// JSON.stringify escapes only quotes, backslashes, control characters and halves of characters.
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

const Fields *next_answer(Link *link, Deadline deadline) {
  while (link->fd >= 0) {
    Text *unread = &link->unread;
    char *end = memchr(text_string(unread), '\n', unread->length);
    if (end) {
      *end++ = '\0';
      if (starts_with(unread->bytes, "{\"goodbye\"")) link->heard_goodbye = true;
      if (starts_with(unread->bytes, "{\"id\":1,\"error\"")) link->error = JOIN(unread->bytes);
      const Fields *answer = parse_fields(result_of(unread->bytes));
      unread->length -= (size_t)(end - unread->bytes);
      memmove(unread->bytes, end, unread->length);
      return answer;
    }
    link->is_silent = !await_input(link->fd, deadline);
    if (link->is_silent) break;
    char chunk[4096];
    long count = (long)read(link->fd, chunk, sizeof chunk);
    if (count <= 0 || unread->length > LONGEST_ANSWER) hang_up(link);
    else text_add(unread, chunk, (size_t)count);
  }
  return NULL;
}

const Fields *final_answer(Link *link, Deadline deadline) {
  const Fields *answer = next_answer(link, deadline);
  for (; answer && has(answer, KEY_wait); answer = next_answer(link, deadline_in(number_field(answer, KEY_wait)))) {
    say_lines(answer);
  }
  return answer;
}
