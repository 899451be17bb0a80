// The helper for Windows. It is a launcher if NAME.berth lies beside NAME.exe, or if `berth run` has started it.
#include "../io.h"
#include "../launch.h"
#include "system.h"
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>

// What follows the program's name, which has no escapes.
static const char *raw_arguments(void) {
  const char *line = from_wide(GetCommandLineW());
  const char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
  return closing ? closing + 1 : line + strcspn(line, " \t");
}

int wmain(int count, wchar_t **given) {
  _setmode(_fileno(stderr), _O_BINARY);
  List words = {0};
  for (int at = 0; at < count; at++) list_add(&words, from_wide(given[at]));
  const Fields *request = parse_fields(variable("BERTH_LAUNCH"));
  if (request->is_valid && count > 1) {
    set_variable("BERTH_LAUNCH", NULL);
    set_plain_line(raw_arguments() + strspn(raw_arguments(), " \t"));
    launch(request, words.items + 1);
  }

  static wchar_t own_path[32768];
  GetModuleFileNameW(NULL, own_path, sizeof own_path / sizeof *own_path);
  char *stem = from_wide(own_path);
  if (strrchr(stem, '.')) *strrchr(stem, '.') = '\0';
  const Fields *shim = parse_fields(read_file(JOIN(stem, ".berth")));
  if (!equal(field(shim, KEY_role), "launcher") || !strrchr(stem, '\\')) return keep_call_file(count, words.items);
  // The supervisor looks this name up on PATH, past the launchers.
  words.items[0] = strrchr(stem, '\\') + 1;
  set_plain_line(JOIN("\"", field(shim, KEY_program), "\"", raw_arguments()));
  launch(shim, words.items);
}
