// Splits text into words, with sh's three kinds of quoting.
#pragma once
#include "text.h"

// Reads one line of statements and moves the cursor past it. `${NAME}` and `"$@"` are replaced, and `#` starts a
// comment. False if the line is cut short, as by an open quote.
bool read_line(const char **cursor, List *words);
// False unless the whole text is plain words, in which a shell would find nothing to expand or interpret.
bool read_plain_words(const char *text, List *words);
