/* When a run is to stop early: on a signal, or at a limit on its wall time. */
#include "cli/cli.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static sigset_t watched;
static atomic_int first_signal;
static atomic_bool has_work_to_save;

double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Ctrl-C again means "now", unless it is the same press passed on by a wrapper. The files bear that. */
static void *watch(void *unused) {
    double first_time = 0;
    for (int number = 0; sigwait(&watched, &number) == 0;) {
        if (!has_work_to_save) _exit(128 + number);
        if (first_signal == SIGINT && number == SIGINT && wall_seconds() - first_time > 1)
            _exit(128 + number);
        if (first_signal) continue;
        first_time = wall_seconds();
        first_signal = number;
    }
    return unused;
}

/* They are blocked and waited for, since some drivers would replace a handler with their own. */
void watch_stop_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    sigemptyset(&watched);
    for (size_t k = 0; k < COUNT(numbers); k++) sigaddset(&watched, numbers[k]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaddset(&watched, SIGHUP);
    signal(SIGPIPE, SIG_IGN); /* a run outlives whoever reads its messages */

    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    if (pthread_create(&thread, NULL, watch, NULL) == 0) {
        pthread_detach(thread);
    } else {
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    }
}

void defer_stop_signals(void) {
    has_work_to_save = true;
}

int stop_signal(void) {
    return first_signal;
}

/* Reads a number that is not negative, and moves past it. */
static bool take_number(const char **at, double *value) {
    size_t length = strspn(*at, "0123456789.");
    char *end = NULL;
    *value = strtod(*at, &end);
    *at = end;
    return length > 0 && *value >= 0;
}

/* Slurm's forms: M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
static bool parse_clock(const char *text, double *seconds) {
    static const double units[] = {86400, 3600, 60, 1};
    bool has_days = strchr(text, '-');
    size_t unit = has_days ? 0 : strchr(text, ':') != strrchr(text, ':') ? 1 : 2;
    *seconds = 0;
    for (double part = 0; unit < COUNT(units) && take_number(&text, &part); text++) {
        *seconds += part * units[unit];
        if (!*text) return true;
        if (*text != (unit++ == 0 ? '-' : ':')) return false;
    }
    return false;
}

bool parse_duration(const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"min", 60}, {"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}};
    char *end = NULL;
    *seconds = strtod(text, &end);
    if (end != text && !*end) return *seconds >= 0;
    if (strpbrk(text, ":-")) return parse_clock(text, seconds);
    *seconds = 0;
    for (double part = 0; take_number(&text, &part);) {
        size_t k = 0;
        while (k < COUNT(units) && strncmp(text, units[k].name, strlen(units[k].name)) != 0) k++;
        if (k == COUNT(units)) return false;
        *seconds += part * units[k].seconds;
        text += strlen(units[k].name);
        if (!*text) return true;
    }
    return false;
}
