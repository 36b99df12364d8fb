/* What the name of a table's column says: which value it is, and in which unit. */
#pragma once

#include "io/tables/csv_row.h"
#include "io/tables/units.h"

/* The other names are in lower case without punctuation, and separated by spaces. They may be NULL. */
typedef struct {
    const char *name;
    NbQuantity quantity;
    int place;            /* among the values that a row gives */
    const char *aliases;  /* other spellings of the name */
    const char *synonyms; /* words that stand for it, unless a column has the name itself */
    bool named_by_unit;   /* nothing else has this quantity, so "degrees" is a name for it too */
    bool may_lack;        /* a missing value reads as NaN */
} NbCsvColumn;

/* Columns that several kinds of table have. The aliases are DualSPHysics's and ParaView's. */
#define NB_CSV_TIME(slot)                                                                                    \
    { "time", NB_TIME, slot, "t", "times timestamp elapsed elapsedtime", .named_by_unit = true }
#define NB_CSV_POSITION(axis, name, words)                                                                   \
    {                                                                                                        \
#name, NB_LENGTH, axis, "pos" #name " position" #name " position" #axis " points" #axis,             \
            #name "pos " #name "position " #name "coord " #name "coordinate coord" #name " coordinate" #name \
                  " point" #name " " words                                                                   \
    }

/* What surveyors call the axes. */
#define NB_CSV_EAST "easting eastings east e"
#define NB_CSV_NORTH "northing northings north n"
#define NB_CSV_UP "elevation elev height altitude alt level rl"

typedef enum { NB_NO_MATCH, NB_MATCH_BY_UNIT, NB_MATCH_BY_SYNONYM, NB_MATCH_BY_NAME } NbMatch;

/* Of a word alone. */
NbMatch nb_word_names(NbCell word, const NbCsvColumn *column);

/* Of a header's cell, where a unit may follow the name: any in brackets, or a known one after a mark, as in
 * "x_mm", "t/s" or "x in mm". */
NbMatch nb_heading_names(NbCell heading, const NbCsvColumn *column);

/* The unit in a header's cell, whatever the name before it. Empty if there is none. */
NbShortText nb_heading_unit(NbCell heading, NbQuantity quantity);

/* Of a cell that holds only a unit, as nb_find_unit takes it. Empty for a dash. */
NbShortText nb_cell_unit(NbCell cell);

bool nb_cell_is_unit(NbCell cell, NbQuantity quantity);
