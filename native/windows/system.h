// What the files for Windows share. All text is UTF-8 until it reaches the system.
#pragma once
#include <stdbool.h>
#include <windows.h>

wchar_t *to_wide(const char *text);
char *from_wide(const wchar_t *text);
// `berth-call start`, `wait` and `end`.
int keep_call_file(int count, char **words);
// The command line to run if not even Node can say what to run.
void set_plain_line(const char *line);
