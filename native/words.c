#include "words.h"
#include "variables.h"
#include <string.h>

enum { LONGEST_WORD = 4 << 20 };
static const char ALL_ARGUMENTS[] = "\"$@\"";

// Adds the text from `start` up to the next `end` to the word. Returns what follows `end`, or NULL if there is none.
static const char *add_until(Text *word, const char *start, char end) {
  const char *found = strchr(start, end);
  if (found) text_add(word, start, (size_t)(found - start));
  return found ? found + 1 : NULL;
}

static const char *add_variable(Text *word, const char *name_start) {
  Text name = {0};
  const char *rest = add_until(&name, name_start, '}');
  text_append(word, variable(text_string(&name)));
  return rest;
}

// Letters, digits and the usual marks of paths and names mean the same everywhere in a word.
static bool is_ordinary(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '-' && byte <= '9') || byte == '_';
}

// Adds the character at `start`, and the ordinary ones after it in one piece. Returns what follows them.
static const char *add_run(Text *word, const char *start) {
  const char *end = start + 1;
  while (is_ordinary(*end)) end++;
  text_add(word, start, (size_t)(end - start));
  return end;
}

// Returns what follows the word, or NULL if it is malformed.
static const char *read_word(const char *at, bool expands, Text *word) {
  bool quoted = false;
  while (at && *at && (quoted || !strchr(" \t\n", *at))) {
    if (word->length > LONGEST_WORD) return NULL;
    if (*at == '"') {
      quoted = !quoted;
      at++;
    } else if (*at == '\'' && !quoted) {
      at = add_until(word, at + 1, '\'');
    } else if (*at == '\\' && at[1] && (!quoted || strchr("\"\\$`\n", at[1]))) {
      if (at[1] != '\n') text_add(word, at + 1, 1);
      at += 2;
    } else if (expands && at[0] == '$' && at[1] == '{') {
      at = add_variable(word, at + 2);
    } else if (!expands && strchr(quoted ? "$`" : "$`|&;<>()*?[{~#!", *at)) {
      return NULL;
    } else {
      at = add_run(word, at);
    }
  }
  return quoted ? NULL : at;
}

static const char *read_words(const char *at, bool expands, List *words) {
  for (at += strspn(at, " \t"); *at && *at != '\n'; at += strspn(at, " \t")) {
    if (expands && *at == '#') {
      at += strcspn(at, "\n");
    } else if (starts_with(at, "\\\n")) {
      at += 2;
    } else if (expands && starts_with(at, ALL_ARGUMENTS)) {
      for (size_t index = 0; index < arguments.count; index++) list_add(words, arguments.items[index]);
      at += strlen(ALL_ARGUMENTS);
    } else {
      Text word = {0};
      at = read_word(at, expands, &word);
      if (!at) return NULL;
      list_add(words, text_string(&word));
    }
  }
  return at;
}

bool read_line(const char **cursor, List *words) {
  const char *end = read_words(*cursor, true, words);
  if (end) *cursor = *end ? end + 1 : end;
  return end != NULL;
}

bool read_plain_words(const char *text, List *words) {
  const char *end = read_words(text, false, words);
  return end && !*end && words->count > 0;
}
