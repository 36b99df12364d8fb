/* Which files of an output folder nbsim wrote. Nothing else is ever removed or replaced. */
#pragma once

#include "run/scenario/scenario.h"

#define NB_SCENARIO_FILE "scenario.json"

/* A sweep's. */
#define NB_SWEEP_FILE "sweep.csv"
#define NB_FAILURES_FILE "failures.csv"
#define NB_FAILURES_HEADER "member,message\n"
#define NB_JOURNAL_FILE "journal.csv"
#define NB_JOURNAL_MARK "member,inputs_crc32,row_crc32,status"

/* The series of numbered files: those of the sets, and then these. */
enum { NB_HEAT_MAPS = NB_SET_COUNT, NB_GRIDS, NB_LINES, NB_ELASTIC, NB_SERIES_COUNT };
extern const char *const nb_series_stems[NB_SERIES_COUNT];

/* The files that belong to no series, in the order of their removal. It ends with NULL. */
extern const char *const nb_single_files[];

/* Whether any run or sweep writes a file of this name; and whether this scenario is likely to, or a reader
 * would take it for this scenario's. */
bool nb_is_output_name(const char *name);
bool nb_scenario_claims(const NbScenario *scenario, const char *name);

/* By its name and its contents. */
bool nb_wrote_file(const char *folder, const char *name);

/* Whether the file shows that nbsim has used its folder. */
bool nb_marks_folder(const char *folder, const char *name);
