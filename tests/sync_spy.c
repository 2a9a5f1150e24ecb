// Preloaded into a process, this prints the file of each fsync and fdatasync to standard error.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0) dprintf(2, "sync %s\n", path);
  return syscall(SYS_fsync, file);
}

int fdatasync(int file) { return fsync(file); }
