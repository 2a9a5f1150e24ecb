/* Preloaded into a process. KILL_AT=n kills it just before its nth change of a name on disk. LINK_ERROR=errno makes
   each link succeed and then report that error, as NFS can. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void count(void) {
    static int changes;
    const char *last = getenv("KILL_AT");
    if (last && __atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST) >= atoi(last)) {
        kill(getpid(), SIGKILL);
        pause();
    }
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int rename(const char *from, const char *to) {
    count();
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    if (access(path, F_OK) == 0) count();
    return REAL(unlink)(path);
}

int unlinkat(int folder, const char *path, int flags) {
    count();
    return REAL(unlinkat)(folder, path, flags);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    count();
    int result = REAL(linkat)(from_folder, from, to_folder, to, flags);
    const char *error = getenv("LINK_ERROR");
    if (result == 0 && error) {
        errno = atoi(error);
        return -1;
    }
    return result;
}
