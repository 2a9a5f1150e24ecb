// Preloaded into a process, this prints to standard error the end of each fsync and fdatasync, and the start of each
// link. The sync of a file whose path holds $SLOW_SYNC takes longer.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
  char link[64], path[4096] = "";
  const char *slow = getenv("SLOW_SYNC");
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0 && slow && strstr(path, slow)) usleep(100000);
  int result = syscall(SYS_fsync, file);
  if (result == 0) dprintf(2, "synced %s\n", path);
  return result;
}

int fdatasync(int file) { return fsync(file); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  dprintf(2, "linking %s\n", to);
  return syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}
