// Strings and lists that grow. Nothing is ever freed, because the helper makes only a few requests in its life.
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *bytes;
  size_t length, capacity;
} Text;

// `items` ends with NULL, as exec wants it.
typedef struct {
  char **items;
  size_t count, capacity;
} List;

void text_add(Text *text, const char *bytes, size_t length);
void text_append(Text *text, const char *string);
char *text_string(Text *text);
void list_add(List *list, char *item);

// The memory is zeroed.
void *allocate(size_t size);
char *copy(const char *string, size_t length);
// Joins its arguments, which are all strings.
#define JOIN(...) join((const char *[]){__VA_ARGS__, NULL})
char *join(const char *const *strings);
char *decimal(long long number);
// Zero for a text that does not start with a number, or starts with a negative one.
long long to_number(const char *string);
bool equal(const char *a, const char *b);
bool starts_with(const char *string, const char *start);
// The rest of the first line of `text` that starts with `start`, or NULL.
char *line_after(const char *text, const char *start);
// What follows the last slash.
char *base_name(const char *path);
// Puts a value in place of the first such blank in a sentence.
const char *fill(const char *sentence, const char *blank, const char *value);
// With a question mark for each control character, so that it stays text on a terminal.
char *printable(const char *text);
