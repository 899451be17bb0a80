#include "text.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *resize(void *memory, size_t size) {
  void *resized = realloc(memory, size);
  if (resized) return resized;
  perror("berth");
  _Exit(126);
}

void text_add(Text *text, const char *bytes, size_t length) {
  if (!text->bytes || text->length + length >= text->capacity) {
    text->capacity = 2 * (text->length + length) + 16;
    text->bytes = resize(text->bytes, text->capacity);
  }
  memcpy(text->bytes + text->length, bytes, length);
  text->length += length;
  text->bytes[text->length] = '\0';
}

void text_append(Text *text, const char *string) { text_add(text, string, strlen(string)); }

char *text_string(Text *text) {
  text_add(text, "", 0);
  return text->bytes;
}

void list_add(List *list, char *item) {
  if (list->count + 2 > list->capacity) {
    list->capacity = 2 * list->count + 8;
    list->items = (char **)resize((void *)list->items, list->capacity * sizeof(char *));
  }
  list->items[list->count++] = item;
  list->items[list->count] = NULL;
}

char *copy(const char *string, size_t length) {
  Text text = {0};
  text_add(&text, string, length);
  return text.bytes;
}

char *join(const char *const *strings) {
  Text text = {0};
  for (; *strings; strings++) text_append(&text, *strings);
  return text_string(&text);
}

char *decimal(long long number) {
  char digits[24];
  return copy(digits, (size_t)snprintf(digits, sizeof digits, "%lld", number));
}

long long to_number(const char *string) {
  long long number = strtoll(string, NULL, 10);
  return number < 0 ? 0 : number;
}

bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

bool starts_with(const char *string, const char *start) { return strncmp(string, start, strlen(start)) == 0; }

char *line_after(const char *text, const char *start) {
  while (text && !starts_with(text, start)) {
    text = strchr(text, '\n');
    if (text) text++;
  }
  if (!text) return NULL;
  text += strlen(start);
  return copy(text, strcspn(text, "\n"));
}
