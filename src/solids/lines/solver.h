/* One step of a line, which is implicit, and so stable at any stiffness. */
#pragma once

#include "solids/lines/line.h"
#include "solids/lines/tridiagonal.h"

/* Room to work in. Lines may share it. */
typedef struct {
    struct NbTrialNode *nodes;
    NbChainRow *rows;
} NbLineSolver;

typedef struct {
    double dt;
    double gravity[3];   /* with any uniform forces */
    double places[2][3]; /* of the ends' points after it, from the line's origin */
    double axial_stiffness;
    double stride;    /* about how far a node will move, if its velocity does not tell */
    bool is_settling; /* toward rest: nothing damps or rubs, and both ends are held exactly */
} NbLineStep;

NbStatus nb_line_solver_create(NbLineSolver *solver, size_t segments, NbArena *arena, NbError *error);

typedef enum { NB_LINE_SOLVED, NB_LINE_ROUGHLY_SOLVED, NB_LINE_UNSOLVED } NbLineOutcome;

/* Finds the step, and leaves the line as it is. */
NbLineOutcome nb_line_solve(const NbLineSolver *solver, const NbLine *line, const NbLineStep *step);

/* Of a node, in the step that was last found. */
const double *nb_line_move(const NbLineSolver *solver, size_t index);

/* Takes that step. */
void nb_line_take_step(const NbLineSolver *solver, NbLine *line, const NbLineStep *step);
