// A route says what to do with the arguments that an agent gave to one of Berth's stand-ins. It is all that the helper
// knows of that agent.
#pragma once

_Noreturn void follow_route(const char *path);
