#include "io.h"
#include "system.h"
#include "text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_TEXT = 16 << 20, PRINT_MS = 2000 };

// POSIX has the program declare this, though some C libraries do too.
extern char **environ;

const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

bool is_set(const char *name) { return getenv(name) != NULL; }

void set_variable(const char *name, const char *value) {
  // Unlike setenv, putenv takes memory that is at hand, where a first malloc would cost a call several fresh pages.
  if (value && *name) putenv(JOIN(name, "=", value));
  else unsetenv(name);
}

char **all_variables(void) { return environ; }

const char *current_directory(void) {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) ? JOIN(path) : "/";
}

const char *pid_namespace(void) {
  char name[64] = "";
  return readlink("/proc/self/ns/pid", name, sizeof name - 1) > 0 ? JOIN(name) : "";
}

const char *address_name(void) { return "address"; }

Deadline deadline_in(long long milliseconds) {
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000 + (milliseconds < INT_MAX ? milliseconds : INT_MAX);
}

int milliseconds_until(Deadline deadline) {
  long long left = deadline - deadline_in(0);
  return left > 0 ? (int)left : 0;
}

static int highest_own = MARK_DESCRIPTOR;

int own_descriptor(int fd) {
  if (fd < 0) return -1;
  int own = fd;
  if (fd > STDERR_FILENO && fd != MARK_DESCRIPTOR) {
    fcntl(fd, F_SETFD, FD_CLOEXEC);
  } else {
    own = fcntl(fd, F_DUPFD_CLOEXEC, MARK_DESCRIPTOR + 1);
    close(fd);
  }
  if (own > highest_own) highest_own = own;
  return own;
}

bool open_pipe(int ends[2]) {
  if (pipe(ends) != 0) return false;
  for (int end = 0; end < 2; end++) ends[end] = own_descriptor(ends[end]);
  return true;
}

static void close_if_inherited(int fd, bool keep_mark) {
  // One that closes on exec can't have been inherited.
  if (fd > STDERR_FILENO && !(keep_mark && fd == MARK_DESCRIPTOR) && fcntl(fd, F_GETFD) == 0) close(fd);
}

void close_inherited(bool keep_mark) {
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  if (close_from(highest_own + 1)) {
    for (int fd = STDERR_FILENO + 1; fd <= highest_own; fd++) close_if_inherited(fd, keep_mark);
    return;
  }
  DIR *listing = opendir("/dev/fd");
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    close_if_inherited((int)to_number(entry->d_name), keep_mark);
  }
  closedir(listing);
}

static bool await_descriptor(int fd, short events, Deadline deadline) {
  struct pollfd wanted = {.fd = fd, .events = events};
  for (;;) {
    int ready = poll(&wanted, 1, milliseconds_until(deadline));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool await_input(int fd, Deadline deadline) { return await_descriptor(fd, POLLIN, deadline); }

static bool may_retry(int fd, short events, Deadline deadline) {
  return errno == EINTR || (errno == EAGAIN && await_descriptor(fd, events, deadline));
}

// A descriptor that blocks is read only once it has input. With no deadline, it must be one that does not block.
char *read_until(int fd, Deadline deadline, bool *is_whole) {
  Text text = {0};
  char chunk[4096];
  ssize_t count = -1;
  while (text.length < LONGEST_TEXT && (!deadline || await_input(fd, deadline))) {
    count = read(fd, chunk, sizeof chunk);
    if (count > 0) text_add(&text, chunk, (size_t)count);
    else if (count == 0 || !may_retry(fd, POLLIN, deadline)) break;
  }
  if (is_whole) *is_whole = count == 0;
  return text_string(&text);
}

bool write_all(int fd, const char *bytes, size_t length, Deadline deadline) {
  for (size_t done = 0; done < length;) {
    ssize_t count = write(fd, bytes + done, length - done);
    if (count > 0) done += (size_t)count;
    else if (count == 0 || !may_retry(fd, POLLOUT, deadline)) return false;
  }
  return true;
}

char *read_file(const char *path) {
  // Without O_NONBLOCK, a named pipe in the file's place would hold up the call for good.
  int fd = open(path, O_RDONLY | O_NONBLOCK);
  if (fd < 0) return "";
  bool is_whole = false;
  char *text = read_until(fd, 0, &is_whole);
  close(fd);
  return is_whole ? text : "";
}

bool write_file(const char *path, int flags, const char *text) {
  int fd = open(path, O_WRONLY | O_NONBLOCK | flags, 0600);
  if (fd < 0) return false;
  bool written = write_all(fd, text, strlen(text), 0);
  close(fd);
  return written;
}

bool make_folders_for(const char *file) {
  const char *folder = ".";
  for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
    folder = copy(file, (size_t)(slash - file));
    mkdir(folder, 0700);
  }
  return access(folder, W_OK) == 0;
}

void print(const char *text) { write_all(STDERR_FILENO, text, strlen(text), deadline_in(PRINT_MS)); }

static bool connect_directly(int fd, const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) return false;
  memcpy(address.sun_path, path, strlen(path));
  return connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

// A path that is too long for an address is reached from its folder. A child goes there, because this process might
// not be able to come back to the command's working directory.
static bool connect_from_folder(int fd, const char *path) {
  const char *slash = strrchr(path, '/');
  pid_t child = slash ? fork() : -1;
  if (child == 0) _exit(chdir(copy(path, (size_t)(slash - path))) != 0 || !connect_directly(fd, slash + 1));
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int connect_to(const char *path) {
  int fd = own_descriptor(socket(AF_UNIX, SOCK_STREAM, 0));
  if (fd < 0) return -1;
  fcntl(fd, F_SETFL, O_NONBLOCK);
  silence_socket(fd);
  bool fits = strlen(path) < sizeof((struct sockaddr_un){0}.sun_path);
  // A socket in /tmp could be another user's, and an answer can name a program to run.
  if ((fits ? connect_directly(fd, path) : connect_from_folder(fd, path)) && is_own_peer(fd)) return fd;
  close(fd);
  return -1;
}
