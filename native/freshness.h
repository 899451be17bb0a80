// Keeps a call from starting with settings that were made from a file which has changed since.
#pragma once
#include <stdbool.h>

// If the file ${berth_source} no longer has the stamp ${berth_source_stamp}, asks the supervisor to write the session's
// settings anew. True if it answered, so that they are worth reading again.
bool renew_settings(void);
