/* Preloaded into nsys, which otherwise copies the environment of every process on the node into its report.
   To it, each /proc/PID/environ is then empty. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdarg.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *allowed(const char *path) {
    return path && fnmatch("/proc/*[0-9]/*environ", path, 0) == 0 ? "/dev/null" : path;
}

#define OPEN(name)                                     \
    int name(const char *path, int flags, ...) {       \
        va_list rest;                                  \
        int mode;                                      \
        va_start(rest, flags);                         \
        mode = va_arg(rest, int);                      \
        va_end(rest);                                  \
        return REAL(name)(allowed(path), flags, mode); \
    }
#define FOPEN(name) \
    void *name(const char *path, const char *mode) { return REAL(name)(allowed(path), mode); }

OPEN(open) OPEN(open64) OPEN(__open_2) OPEN(__open64_2)
FOPEN(fopen) FOPEN(fopen64)
