// Variables, files, local sockets and deadlines. windows/io.c has those that a launch needs.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// Where there is no tag, every process of a call inherits the call's file as this descriptor.
enum { MARK_DESCRIPTOR = 9 };

// An empty string for one that is not set.
const char *variable(const char *name);
bool is_set(const char *name);
// NULL removes it.
void set_variable(const char *name, const char *value);
// Each is NAME=VALUE.
char **all_variables(void);
const char *current_directory(void);
// Empty where the system has none.
const char *pid_namespace(void);
// The name of the file in Berth's folder that holds the supervisor's address.
const char *address_name(void);

// A time on the monotonic clock, in milliseconds.
typedef long long Deadline;
Deadline deadline_in(long long milliseconds);
int milliseconds_until(Deadline deadline);

// Makes a new descriptor close on exec, and moves it off the numbers that mean something to the command. Passes on -1.
int own_descriptor(int fd);
// The other end of a pipe must see it close when the command closes it. This keeps only standard error, the helper's
// own descriptors and, if asked, the mark.
void close_inherited(bool keep_mark);
// Both ends are the helper's own.
bool open_pipe(int ends[2]);
// False if the deadline passes before there is something to read, or the end of it.
bool await_input(int fd, Deadline deadline);
// Reads to the end or to the deadline. If given, `is_whole` is set to whether it was the end.
char *read_until(int fd, Deadline deadline, bool *is_whole);
bool write_all(int fd, const char *bytes, size_t length, Deadline deadline);

// An empty string if the file can't be read.
char *read_file(const char *path);
// `flags` are added to O_WRONLY.
bool write_file(const char *path, int flags, const char *text);
// Makes the folders that lead to a file, and tells whether the file can be created there.
bool make_folders_for(const char *file);
void print(const char *text);

// A socket that does not block, or -1. It leads to a process of this user's.
int connect_to(const char *path);
