#include "base/problems.h"

#include <string.h>

enum { MOST_PROBLEMS = 30, ROOM_FOR_HEADINGS = 1024 };

bool nb_problems_note(NbProblems *problems, NbStatus status, const NbError *error) {
    if (status == NB_OK) return true;
    if (problems->count == 0) {
        *problems = (NbProblems){status, 1, .lines = *error};
        return false;
    }
    size_t length = strlen(problems->lines.message) + strlen(error->message);
    problems->full |= problems->count == MOST_PROBLEMS || length > sizeof error->message - ROOM_FOR_HEADINGS;
    if (problems->full) return false;
    nb_error_append(&problems->lines, "\n  %s", error->message);
    problems->count++;
    return false;
}

NbStatus nb_problems_report(const NbProblems *problems, NbError *error) {
    if (problems->count == 1) *error = problems->lines;
    if (problems->count > 1) {
        nb_error_set(error, "%s%zu problems:\n  %s", problems->full ? "the first " : "", problems->count,
                     problems->lines.message);
    }
    return problems->status;
}
