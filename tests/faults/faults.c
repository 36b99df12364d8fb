/* Preloaded into nbsim, this makes a chosen call go wrong.
 *
 *   FAULT_FOLDER   calls that change this folder or a file in it are counted; without it, calls to the device
 *   FAULT_AT       the call that goes wrong, from 1; with 0 the count is printed at the end
 *   FAULT_KIND     "once", "lasting", or "kill", which dies halfway through the call
 *   FAULT_ERRNO    the reason; a full disk by default
 *   FAULT_PINNING  if set, no buffer can be mapped, and each refusal is printed
 *   FAULT_LOCALE   a locale to set, as a host program might
 *   FAULT_DRIVER   the version that the OpenCL driver gives
 *   FAULT_CODE     text in the kernels that is compiled as FAULT_MISCODE, which must be as long
 *   FAULT_CGROUPS  a folder that stands in for the root where control groups are read
 *   FAULT_THREADS  the level of thread support that MPI grants */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static atomic_long calls;

static long number(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static bool kind_is(const char *kind) {
    const char *text = getenv("FAULT_KIND");
    return text && strcmp(text, kind) == 0;
}

static bool is_due(void) {
    long call = ++calls, at = number("FAULT_AT", 0);
    return at > 0 && (call == at || (call > at && kind_is("lasting")));
}

static bool hits_path(const char *path) {
    const char *folder = getenv("FAULT_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0 && is_due();
}

static bool hits_descriptor(int descriptor) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && hits_path(path);
}

static const char *move_cgroups(const char *path, char moved[PATH_MAX]) {
    const char *root = getenv("FAULT_CGROUPS");
    if (!root || !(strstr(path, "/proc/self/cgroup") == path || strstr(path, "/sys/fs/cgroup/") == path))
        return path;
    snprintf(moved, PATH_MAX, "%s%s", root, path);
    return moved;
}

static int fail(void) {
    if (kind_is("kill")) raise(SIGKILL);
    errno = (int)number("FAULT_ERRNO", ENOSPC);
    return -1;
}

__attribute__((constructor)) static void begin(void) {
    const char *locale = getenv("FAULT_LOCALE");
    if (locale && !setlocale(LC_ALL, locale)) abort();
}

__attribute__((destructor)) static void end(void) {
    if (number("FAULT_AT", -1) == 0) dprintf(STDERR_FILENO, "calls %ld\n", (long)calls);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's names are reserved

#define OPEN(name)                                                                                           \
    int name(const char *path, int flags, ...) {                                                             \
        va_list arguments;                                                                                   \
        va_start(arguments, flags);                                                                          \
        int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;                                             \
        va_end(arguments);                                                                                   \
        return flags & O_CREAT && hits_path(path) ? fail() : REAL(name)(path, flags, mode);                  \
    }

#define FOPEN(name)                                                                                          \
    FILE *name(const char *path, const char *mode) {                                                         \
        char moved[PATH_MAX];                                                                                \
        return *mode == 'w' && hits_path(path) && fail() ? NULL                                              \
                                                         : REAL(name)(move_cgroups(path, moved), mode);      \
    }

#define PWRITE(name, Offset)                                                                                 \
    ssize_t name(int descriptor, const void *data, size_t size, Offset offset) {                             \
        bool hit = hits_descriptor(descriptor);                                                              \
        ssize_t written = REAL(name)(descriptor, data, hit ? size / 2 : size, offset);                       \
        return hit ? fail() : written;                                                                       \
    }

OPEN(open)
OPEN(open64)
FOPEN(fopen)
FOPEN(fopen64)
PWRITE(pwrite, off_t)
PWRITE(pwrite64, off64_t)

ssize_t write(int descriptor, const void *data, size_t size) {
    bool hit = hits_descriptor(descriptor);
    ssize_t written = REAL(write)(descriptor, data, hit ? size / 2 : size);
    return hit ? fail() : written;
}

/* The stream's own writes cannot be reached from here, so what it holds is lost at its close. */
int fclose(FILE *file) {
    bool hit = (fcntl(fileno(file), F_GETFL) & O_ACCMODE) != O_RDONLY && hits_descriptor(fileno(file));
    if (hit) close(fileno(file));
    int result = REAL(fclose)(file);
    return hit ? fail() : result;
}

int fsync(int descriptor) {
    return hits_descriptor(descriptor) ? fail() : 0; /* not done, since no test cuts the power */
}

int rename(const char *from, const char *to) {
    return hits_path(from) ? fail() : REAL(rename)(from, to);
}

int unlink(const char *path) {
    return kind_is("kill") && hits_path(path) ? fail() : REAL(unlink)(path);
}

static bool hits_device(void) {
    return !getenv("FAULT_FOLDER") && is_due();
}

cl_int clFinish(cl_command_queue queue) {
    cl_int result = REAL(clFinish)(queue);
    return hits_device() ? CL_OUT_OF_RESOURCES : result;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *data, cl_uint waits, const cl_event *events, cl_event *event) {
    if (hits_device()) return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, data, waits, events, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event *events, cl_event *event,
                         cl_int *result) {
    if (!getenv("FAULT_PINNING"))
        return REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, waits, events, event,
                                        result);
    fputs("refused to pin\n", stderr);
    if (result) *result = CL_MAP_FAILURE;
    return NULL;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *used) {
    const char *version = getenv("FAULT_DRIVER");
    cl_int result = REAL(clGetDeviceInfo)(device, name, size, value, used);
    if (version && value && name == CL_DRIVER_VERSION) snprintf(value, size, "%s", version);
    return result;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *result) {
    const char *code = getenv("FAULT_CODE"), *miscode = getenv("FAULT_MISCODE");
    if (!code || !miscode) return REAL(clCreateProgramWithSource)(context, count, sources, lengths, result);
    char *source = strdup(sources[0]), *found = source ? strstr(source, code) : NULL;
    if (found) memcpy(found, miscode, strlen(code));
    cl_program program = REAL(clCreateProgramWithSource)(context, 1, (const char *[]){source}, NULL, result);
    free(source);
    return program;
}

/* Declared here, since MPI may not be installed. */
int MPI_Query_thread(int *level);

int MPI_Query_thread(int *level) {
    int result = REAL(MPI_Query_thread)(level);
    *level = (int)number("FAULT_THREADS", *level);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
