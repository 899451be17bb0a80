// Files, local sockets and deadlines.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// Where there is no tag, every process of a call inherits the call's file as this descriptor.
enum { MARK_DESCRIPTOR = 9 };

// A time on the monotonic clock, in milliseconds.
typedef long long Deadline;
Deadline deadline_in(long long milliseconds);
int milliseconds_until(Deadline deadline);

// Makes a new descriptor close on exec, and moves it off the numbers that mean something to the command. Passes on -1.
int own_descriptor(int fd);
// The other end of a pipe must see it close when the command closes it. This keeps only standard error, the helper's
// own descriptors and, if asked, the mark.
void close_inherited(bool keep_mark);
// False if the deadline passes before poll() reports one of the events.
bool await_descriptor(int fd, short events, Deadline deadline);
// Reads to the end. NULL if that fails, takes too long or gives far more than any of Berth's texts.
char *read_all(int fd, Deadline deadline);
bool write_all(int fd, const char *bytes, size_t length, Deadline deadline);

// An empty string if the file can't be read.
char *read_file(const char *path);
// `flags` are added to O_WRONLY.
bool write_file(const char *path, int flags, const char *text);
void print(const char *text);

// A socket that does not block, or -1.
int connect_to(const char *path);
