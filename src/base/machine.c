#include "base/machine.h"

#include "base/files.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A group with no limit has no such file, or the word "max" in it. */
static double read_limit(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file) return INFINITY;
    unsigned long long bytes = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return bytes > 0 ? (double)bytes : INFINITY;
}

/* Slurm sets the limit on a group above the process's own, and a container sees its own as the root. */
static double least_limit(const char *mount, char *group, const char *name) {
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        NbPath path;
        snprintf(path.text, sizeof path.text, "%s%s/%s", mount, group, name);
        least = fmin(least, read_limit(path.text));
    }
    return least;
}

/* A line is "0::GROUP" in version 2 of cgroups, and "NUMBER:memory:GROUP" in version 1. */
static double cgroup_limit(void) {
    FILE *file = fopen("/proc/self/cgroup", "r");
    if (!file) return INFINITY;
    double least = INFINITY;
    for (char line[1024]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *first_version = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0) {
            least = fmin(least, least_limit("/sys/fs/cgroup", line + 3, "memory.max"));
        } else if (first_version) {
            least = fmin(least, least_limit("/sys/fs/cgroup/memory", first_version + strlen(":memory:"),
                                            "memory.limit_in_bytes"));
        }
    }
    fclose(file);
    return least;
}

static double memory;

static void measure_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    memory = fmin(installed > 0 ? installed : INFINITY, cgroup_limit());
}

double nb_machine_memory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_memory);
    return memory;
}
