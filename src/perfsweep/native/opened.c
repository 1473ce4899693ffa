/* Preloaded into a build or a program, this notes which files it opens, runs and loads.

   Each note goes to the file that PERFSWEEP_OPENED names: one letter, an absolute path and a zero byte.
   The letter is r for a file that was read, w for one that was written, u for one that may be both, m for
   one that was missing, and x for a program in which this library ran. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/fcntl.h> /* The flags, without declarations that would rename the functions below. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...);

#define PATH_BYTES 4096
#define SEEN_SLOTS 1024
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static char log_path[64];
/* Hashes of recent notes, so that a file that is opened in a loop is noted once. */
static unsigned long seen[SEEN_SLOTS];

static int is_new(const char *note) {
    unsigned long hash = 14695981039346656037UL;
    for (; *note; note++) hash = (hash ^ (unsigned char)*note) * 1099511628211UL;
    if (seen[hash % SEEN_SLOTS] == hash) return 0;
    seen[hash % SEEN_SLOTS] = hash;
    return 1;
}

/* Puts the path of a folder, and a slash, into `path`. Returns their length, or 0. */
static long write_folder(int folder, char *path) {
    char link[32] = "/proc/self/cwd", digits[12];
    long length, count = 0;
    if (folder >= 0) {
        do digits[count++] = '0' + folder % 10; while (folder /= 10);
        strcpy(link, "/proc/self/fd/");
        for (length = strlen(link); count; link[length] = 0) link[length++] = digits[--count];
    }
    length = syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_BYTES - 2);
    if (length <= 0) return 0;
    path[length] = '/';
    return length + 1;
}

static void note(char letter, int folder, const char *path) {
    char text[PATH_BYTES + 1];
    int earlier_error = errno;
    long start, log;
    if (!log_path[0] || !path || !path[0]) return;
    start = path[0] == '/' ? 0 : write_folder(folder, text + 1);
    if ((start || path[0] == '/') && start + strlen(path) < PATH_BYTES) {
        text[0] = letter;
        strcpy(text + 1 + start, path);
        if (is_new(text) && (log = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND)) >= 0) {
            syscall(SYS_write, log, text, strlen(text) + 1);
            syscall(SYS_close, log);
        }
    }
    errno = earlier_error;
}

static void note_opening(char letter, int folder, const char *path, int has_worked) {
    if (has_worked) note(letter, folder, path);
    else if (errno == ENOENT) note('m', folder, path);
}

/* Fortran opens a file for reading and writing unless it is told otherwise, so that proves no writing. */
static int opened(int result, int folder, const char *path, int flags) {
    int access = flags & O_ACCMODE, writes = access == O_WRONLY || flags & (O_TRUNC | O_EXCL);
    note_opening(writes ? 'w' : access == O_RDWR ? 'u' : 'r', folder, path, result >= 0);
    return result;
}

#define READ_MODE(mode)       \
    va_list rest;             \
    int mode;                 \
    va_start(rest, flags);    \
    mode = va_arg(rest, int); \
    va_end(rest)

#define OPEN(name)                                                           \
    int name(const char *path, int flags, ...) {                             \
        READ_MODE(mode);                                                     \
        return opened(REAL(name)(path, flags, mode), AT_FDCWD, path, flags); \
    }
#define OPEN_AT(name)                                                              \
    int name(int folder, const char *path, int flags, ...) {                       \
        READ_MODE(mode);                                                           \
        return opened(REAL(name)(folder, path, flags, mode), folder, path, flags); \
    }
#define FOPEN(name)                                                         \
    void *name(const char *path, const char *mode) {                        \
        void *stream = REAL(name)(path, mode);                              \
        char letter = mode[0] != 'r' ? 'w' : strchr(mode, '+') ? 'u' : 'r'; \
        note_opening(letter, AT_FDCWD, path, stream != NULL);               \
        return stream;                                                      \
    }

/* The names with 2 are what -D_FORTIFY_SOURCE calls. */
OPEN(open) OPEN(open64) OPEN(__open_2) OPEN(__open64_2)
OPEN_AT(openat) OPEN_AT(openat64) OPEN_AT(__openat_2) OPEN_AT(__openat64_2)
FOPEN(fopen) FOPEN(fopen64)

/* Fortran's INQUIRE. */
int access(const char *path, int mode) {
    int result = REAL(access)(path, mode);
    if (result && errno == ENOENT) note('m', AT_FDCWD, path);
    return result;
}

int rename(const char *from, const char *to) {
    note('w', AT_FDCWD, to);
    return REAL(rename)(from, to);
}

int renameat(int from_folder, const char *from, int folder, const char *to) {
    note('w', folder, to);
    return REAL(renameat)(from_folder, from, folder, to);
}

int renameat2(int from_folder, const char *from, int folder, const char *to, unsigned flags) {
    note('w', folder, to);
    return REAL(renameat2)(from_folder, from, folder, to, flags);
}

/* A static program cannot note itself. */
int execve(const char *path, char *const arguments[], char *const variables[]) {
    note('r', AT_FDCWD, path);
    return REAL(execve)(path, arguments, variables);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused) {
    if (strchr(library->dlpi_name, '/')) note('r', AT_FDCWD, library->dlpi_name);
    return 0;
}

__attribute__((destructor)) static void note_libraries(void) { dl_iterate_phdr(note_library, NULL); }

/* dlopen itself must not be wrapped, since it searches by its caller's run path. */
int dlclose(void *library) {
    note_libraries();
    return REAL(dlclose)(library);
}

__attribute__((constructor)) static void start(void) {
    char program[PATH_BYTES] = "";
    const char *path = getenv("PERFSWEEP_OPENED");
    if (path && strlen(path) < sizeof log_path) strcpy(log_path, path);
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    note('x', AT_FDCWD, program);
    note_libraries();
}
