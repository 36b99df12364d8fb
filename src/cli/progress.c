/* A bar on a terminal; plain lines, ever less often, in a log. */
#include "cli/cli.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

ProgressBar progress_start(const NbProgress *progress) {
    const char *terminal = getenv("TERM");
    return (ProgressBar){.on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                         .start = progress->step_seconds,
                         .last_shown = progress->step_seconds,
                         .last_steps = progress->steps,
                         .last_fraction = progress->fraction};
}

static double seconds_between_updates(const ProgressBar *bar) {
    return bar->on_terminal ? 0.1 : fmin(fmax(2, (bar->last_shown - bar->start) / 4), 60);
}

/* Rates follow the last few seconds, since a flow's cost changes as it goes. */
static void update_rates(ProgressBar *bar, const NbProgress *progress) {
    double elapsed = progress->step_seconds - bar->last_shown;
    double weight = fmin(1, elapsed / fmin(progress->step_seconds - bar->start, 5));
    double steps = (double)(progress->steps - bar->last_steps),
           fraction = progress->fraction - bar->last_fraction;
    bar->steps_per_second += weight * (steps / elapsed - bar->steps_per_second);
    bar->fraction_per_second += weight * (fraction / elapsed - bar->fraction_per_second);
    bar->last_shown = progress->step_seconds;
    bar->last_steps = progress->steps;
    bar->last_fraction = progress->fraction;
}

/* Cut to the terminal's width, since a line that wraps cannot be drawn over. */
static void draw(ProgressBar *bar, double fraction, const char *status) {
    struct winsize size = {0};
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
    char cells[BAR_WIDTH + 1] = "", line[256];
    for (int k = 0; k < BAR_WIDTH; k++) cells[k] = k + 0.5 < fraction * BAR_WIDTH ? '#' : '-';
    snprintf(line, sizeof line, "[%s] %s", cells, status);
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    bar->drawn = true;
}

void progress_show(ProgressBar *bar, const NbProgress *progress) {
    if (progress->step_seconds - bar->last_shown < seconds_between_updates(bar)) return;
    update_rates(bar, progress);
    char status[192];
    snprintf(status, sizeof status, "%3.0f%%  %s left  %.*f steps/s  time %.4g  step %s",
             floor(100 * progress->fraction),
             duration_label((1 - progress->fraction) / bar->fraction_per_second).text,
             bar->steps_per_second < 100, bar->steps_per_second, progress->time,
             count_label((uint64_t)progress->steps).text);
    if (progress->members) {
        snprintf(status, sizeof status, "%3.0f%%  %s left  %s of %s members", floor(100 * progress->fraction),
                 duration_label((1 - progress->fraction) / bar->fraction_per_second).text,
                 count_label(progress->members_ended).text, count_label(progress->members).text);
    }
    if (bar->on_terminal) {
        draw(bar, progress->fraction, status);
    } else {
        fprintf(stderr, "%s\n", status);
    }
}

void progress_erase(ProgressBar *bar) {
    if (bar->drawn) fputs("\r\033[K", stderr);
    bar->drawn = false;
}
