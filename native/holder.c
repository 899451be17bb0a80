#include "holder.h"
#include "io.h"
#include "text.h"
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_MS = 2000, BACKLOG = 64 };
// Follows the text, so that a reader can tell that it got all of it.
static const char END = '\4';

static bool is_socket(const char *path) {
  struct stat found;
  return stat(path, &found) == 0 && S_ISSOCK(found.st_mode);
}

int hold(const char *folder, const char *name, pid_t agent) {
  bool is_whole = false;
  const char *input = read_until(STDIN_FILENO, deadline_in(PATIENCE_MS), &is_whole);
  // A relative name keeps the address short, however long the folder's path is.
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!is_whole || agent <= 0 || strlen(name) >= sizeof address.sun_path || chdir(folder) != 0) return 1;
  memcpy(address.sun_path, name, strlen(name));
  umask(077);
  int server = socket(AF_UNIX, SOCK_STREAM, 0);
  if (server < 0 || bind(server, (struct sockaddr *)&address, sizeof address) != 0) return 1;
  if (listen(server, BACKLOG) != 0) return 1;
  close(STDOUT_FILENO);
  const char *text = JOIN(input, copy(&END, 1));
  while (is_socket(name) && kill(agent, 0) == 0) {
    int client = await_input(server, deadline_in(PATIENCE_MS)) ? accept(server, NULL, NULL) : -1;
    if (client < 0) continue;
    fcntl(client, F_SETFL, O_NONBLOCK);
    write_all(client, text, strlen(text), deadline_in(PATIENCE_MS));
    close(client);
  }
  return 0;
}

char *read_held(const char *path) {
  struct stat found;
  if (stat(path, &found) != 0 || found.st_uid != geteuid()) return "";
  if (!S_ISSOCK(found.st_mode)) return read_file(path);
  int fd = connect_to(path);
  if (fd < 0) return "";
  char *text = read_until(fd, deadline_in(PATIENCE_MS), NULL);
  close(fd);
  return *text && text[strlen(text) - 1] == END ? copy(text, strlen(text) - 1) : "";
}
