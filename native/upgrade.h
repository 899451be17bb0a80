// A supervisor of the first release can outlive an upgrade. It leaves no wording for its caps, so a script in the
// package words them. Node runs only when there is something to say.
#pragma once
#include "record.h"

// Returns whether the agent was told of a cap of this call's.
bool explain_for_first_release(const Session *session, const Record *record, const char *group, int status);
