#include "io/tables/csv_names.h"

#include <string.h>

/* A longer cell is too long to mean anything. */
enum { LONGEST_NAME = sizeof(NbShortText) / 2 };

/* Not with tolower, which follows the locale. */
static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* In lower case, without the characters of `dropped`. */
static NbShortText folded(NbCell cell, const char *dropped) {
    NbShortText word = {""};
    char *to = word.text;
    for (size_t k = 0; k < cell.length && cell.length < LONGEST_NAME; k++) {
        if (!strchr(dropped, cell.start[k])) *to++ = lower(cell.start[k]);
    }
    return word;
}

NbShortText nb_cell_unit(NbCell cell) {
    NbShortText unit = folded(cell, " []()");
    return strcmp(unit.text, "-") == 0 ? (NbShortText){""} : unit;
}

bool nb_cell_is_unit(NbCell cell, NbQuantity quantity) {
    return nb_find_unit(nb_cell_unit(cell).text, quantity, &(NbUnit){0});
}

NbMatch nb_word_names(NbCell word, const NbCsvColumn *column) {
    if (word.length == 0 || *word.start == '-') return NB_NO_MATCH;
    NbShortText plain = folded(word, " _.:'\"-#");
    if (strcmp(plain.text, column->name) == 0 ||
        (column->aliases && nb_is_among(plain.text, column->aliases)))
        return NB_MATCH_BY_NAME;
    return *plain.text && column->synonyms && nb_is_among(plain.text, column->synonyms) ? NB_MATCH_BY_SYNONYM
                                                                                        : NB_NO_MATCH;
}

/* Where the unit starts, with its mark; or the cell's length. */
static size_t find_unit(NbCell heading, NbQuantity quantity, NbCell *unit) {
    for (size_t cut = 1; cut < heading.length && heading.length < LONGEST_NAME; cut++) {
        const char *at = heading.start + cut;
        bool is_degree_sign = strncmp(at, "\xc2\xb0", 2) == 0;
        size_t mark = heading.length - cut > 4 && strncmp(at, " in ", 4) == 0 ? 4 : !is_degree_sign;
        *unit = (NbCell){at + mark, heading.length - cut - mark};
        if (strchr("[(", *at) ||
            ((is_degree_sign || strchr("_ /,", *at)) && nb_cell_is_unit(*unit, quantity)))
            return cut;
    }
    *unit = (NbCell){"", 0};
    return heading.length;
}

NbMatch nb_heading_names(NbCell heading, const NbCsvColumn *column) {
    NbCell name = {heading.start, find_unit(heading, column->quantity, &(NbCell){0})};
    NbMatch match = nb_word_names(name, column);
    bool spells_unit = column->named_by_unit && heading.length > 2 && *heading.start != 'm' &&
                       nb_cell_is_unit(heading, column->quantity); /* "h" and "min" may be anything */
    return match == NB_NO_MATCH && spells_unit ? NB_MATCH_BY_UNIT : match;
}

NbShortText nb_heading_unit(NbCell heading, NbQuantity quantity) {
    NbCell unit = heading;
    if (!nb_cell_is_unit(heading, quantity)) find_unit(heading, quantity, &unit);
    return nb_cell_unit(unit);
}
