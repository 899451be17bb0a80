#include "text.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The sanitizer can only guard what came from the C library, so under it the arena has no room.
#ifdef __SANITIZE_ADDRESS__
enum { ARENA_BYTES = 1 };
#else
enum { ARENA_BYTES = 64 * 1024 };
#endif

// A call's hundreds of small strings lie packed in here. The C library would spread them over some thirty fresh pages,
// and touching a page for the first time is dear.
static _Alignas(char *) char arena[ARENA_BYTES];
static size_t arena_used;
static char *newest;

static bool is_in_arena(const void *memory) { return (uintptr_t)memory - (uintptr_t)arena < ARENA_BYTES; }

static void *resize(void *memory, size_t old_size, size_t size) {
  bool is_newest = memory && memory == newest;
  size_t start = is_newest ? (size_t)(newest - arena) : arena_used;
  size_t rounded = (size + sizeof(char *) - 1) / sizeof(char *) * sizeof(char *);
  bool fits = (!memory || is_in_arena(memory)) && rounded <= ARENA_BYTES - start;
  void *resized = fits ? arena + start : realloc(is_in_arena(memory) ? NULL : memory, size);
  if (!resized) {
    perror("berth");
    _Exit(126);
  }
  if (fits) {
    newest = resized;
    arena_used = start + rounded;
  }
  if (memory && is_in_arena(memory) && resized != memory) memcpy(resized, memory, old_size);
  return resized;
}

void *allocate(size_t size) { return memset(resize(NULL, 0, size), 0, size); }

void text_add(Text *text, const char *bytes, size_t length) {
  if (!text->bytes || text->length + length >= text->capacity) {
    // Most texts are written once, so only one that grows gets room to spare.
    text->capacity = (text->bytes ? 2 : 1) * (text->length + length) + 16;
    text->bytes = resize(text->bytes, text->length, text->capacity);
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
    list->capacity = 2 * list->count + 2;
    list->items = (char **)resize((void *)list->items, list->count * sizeof(char *), list->capacity * sizeof(char *));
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
  Text text = {.capacity = 1};
  for (const char *const *string = strings; *string; string++) text.capacity += strlen(*string);
  text.bytes = resize(NULL, 0, text.capacity);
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

char *base_name(const char *path) { return JOIN(strrchr(path, '/') ? strrchr(path, '/') + 1 : path); }

char *printable(const char *text) {
  char *shown = JOIN(text);
  for (char *byte = shown; *byte; byte++) {
    if ((unsigned char)*byte < ' ' || *byte == 127) *byte = '?';
  }
  return shown;
}

const char *fill(const char *sentence, const char *blank, const char *value) {
  const char *found = strstr(sentence, blank);
  return found ? JOIN(copy(sentence, (size_t)(found - sentence)), value, found + strlen(blank)) : sentence;
}
