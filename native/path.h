// Searches and changes PATH.
#pragma once
#include "fields.h"

bool is_program(const char *path);
// The file of fields beside a shim, which may have been reached through a symbolic link. Empty if there is none.
const char *shim_file(const char *path);
// The first program of a shim's name on PATH that is no shim.
char *program_behind(const char *shim);
// Takes out of PATH every folder with a shim of this name, so that the real program is found from here on.
void leave_path(const char *name);
// Puts `path_now` in the place of `path_was`, in each `path_variable` that is set. What an agent has put around those
// entries stays. If it has changed the entries themselves, the new ones go at the end.
void change_path(const Fields *fields);
// Puts the stand-ins of the tools that are installed at the front of PATH and of BERTH_STAND_INS.
void add_stand_ins(const Fields *settings);
// Has a shell that would read the user's start-up files read Berth's, which puts the stand-ins back after them.
void redirect_start_up(const Fields *settings, char **command);
