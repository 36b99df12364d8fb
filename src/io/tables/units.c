#include "io/tables/units.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *names; /* separated by spaces */
    NbQuantity quantity;
    NbUnit unit;
} simple_units[] = {
    {"m meter meters metre metres", NB_LENGTH, {1, 1}},
    {"km", NB_LENGTH, {1000, 1}},
    {"cm centimeters centimetres", NB_LENGTH, {1, 100}},
    {"mm millimeters millimetres", NB_LENGTH, {1, 1000}},
    {"um \xc2\xb5m \xce\xbcm \xb5m", NB_LENGTH, {1, 1e6}},
    {"in inch inches", NB_LENGTH, {254, 10000}},
    {"ft foot feet", NB_LENGTH, {3048, 10000}},
    {"s sec secs second seconds", NB_TIME, {1, 1}},
    {"ms msec millisecond milliseconds", NB_TIME, {1, 1000}},
    {"min minute minutes", NB_TIME, {60, 1}},
    {"h hr hour hours", NB_TIME, {3600, 1}},
    {"deg degree degrees \xc2\xb0 \xc2\xba \xb0 \xba", NB_ANGLE, {1, 1}},
    {"rad radian radians", NB_ANGLE, {180, M_PI}},
    {"g", NB_ACCELERATION, {9.80665, 1}},
    {"gal", NB_ACCELERATION, {1, 100}},
    {"cumec cumecs cms", NB_DISCHARGE, {1, 1}},
    {"cfs cusec cusecs", NB_DISCHARGE, {28316846592, 1e12}},
    {"lps", NB_DISCHARGE, {1, 1000}},
};

static bool find_simple(const char *name, size_t length, NbQuantity quantity, NbUnit *unit) {
    char word[16];
    if (length >= sizeof word) return false;
    snprintf(word, sizeof word, "%.*s", (int)length, name);
    for (size_t k = 0; k < NB_COUNT(simple_units); k++) {
        if (simple_units[k].quantity != quantity || !nb_is_among(word, simple_units[k].names)) continue;
        *unit = simple_units[k].unit;
        return true;
    }
    return false;
}

/* A length, a mark, a time and its power, as in "m/s^2" or "m.s-2". */
static bool find_rate(const char *name, const char *mark, const char *power, int order, NbUnit *unit) {
    size_t length = strlen(name), marks = strlen(mark);
    if (length <= strlen(power) || strcmp(name + length - strlen(power), power) != 0) return false;
    length -= strlen(power);
    for (size_t cut = 1; cut + marks < length; cut++) {
        NbUnit time;
        if (strncmp(name + cut, mark, marks) != 0 || !find_simple(name, cut, NB_LENGTH, unit) ||
            !find_simple(name + cut + marks, length - cut - marks, NB_TIME, &time))
            continue;
        *unit = (NbUnit){unit->times * pow(time.over, order), unit->over * pow(time.times, order)};
        return true;
    }
    return false;
}

/* An area or a volume, as in "m2" or "ft^3"; or liters. */
static bool find_power(const char *name, size_t length, int power, NbUnit *unit) {
    static const char *const marks[][5] = {{"2", "^2", "**2", "\xc2\xb2", "\xb2"},
                                           {"3", "^3", "**3", "\xc2\xb3", "\xb3"}};
    for (size_t k = 0; k < NB_COUNT(marks[0]); k++) {
        const char *mark = marks[power - 2][k];
        size_t cut = length - strlen(mark);
        if (length <= strlen(mark) || strncmp(name + cut, mark, strlen(mark)) != 0 ||
            !find_simple(name, cut, NB_LENGTH, unit))
            continue;
        *unit = (NbUnit){pow(unit->times, power), pow(unit->over, power)};
        return true;
    }
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)length, name);
    *unit = (NbUnit){1, 1000};
    return power == 3 && nb_is_among(word, "l liter liters litre litres");
}

/* One of those in a time, as in "m3/s" or "m^3.s-1". */
static bool find_flow(const char *name, size_t length, int power, NbUnit *unit) {
    static const char *const forms[][2] = {{"/", ""}, {"_", ""}, {"", "-1"}, {"", "^-1"}, {".", "-1"}};
    for (size_t k = 0; k < NB_COUNT(forms); k++) {
        size_t marks = strlen(forms[k][0]), ending = strlen(forms[k][1]);
        if (length <= ending || strncmp(name + length - ending, forms[k][1], ending) != 0) continue;
        for (size_t cut = 1; cut + marks + ending < length; cut++) {
            NbUnit time;
            if (strncmp(name + cut, forms[k][0], marks) != 0 || !find_power(name, cut, power, unit) ||
                !find_simple(name + cut + marks, length - cut - marks - ending, NB_TIME, &time))
                continue;
            *unit = (NbUnit){unit->times * time.over, unit->over * time.times};
            return true;
        }
    }
    return power == 3 && find_simple(name, length, NB_DISCHARGE, unit);
}

/* As in "m2/s" or "l/s/m". A discharge alone is that through one meter. */
static bool find_unit_discharge(const char *name, NbUnit *unit) {
    size_t length = strlen(name);
    if (find_flow(name, length, 2, unit) || find_flow(name, length, 3, unit)) return true;
    const char *slash = strrchr(name, '/');
    NbUnit width;
    if (!slash || !find_simple(slash + 1, strlen(slash + 1), NB_LENGTH, &width) ||
        !find_flow(name, (size_t)(slash - name), 3, unit))
        return false;
    *unit = (NbUnit){unit->times * width.over, unit->over * width.times};
    return true;
}

bool nb_find_unit(const char *name, NbQuantity quantity, NbUnit *unit) {
    if (quantity == NB_DISCHARGE) return find_flow(name, strlen(name), 3, unit);
    if (quantity == NB_UNIT_DISCHARGE) return find_unit_discharge(name, unit);
    static const struct {
        NbQuantity quantity;
        const char *mark, *power;
    } rates[] = {{NB_SPEED, "/", ""},
                 {NB_SPEED, "_", ""},
                 {NB_SPEED, "", "-1"},
                 {NB_SPEED, "", "^-1"},
                 {NB_SPEED, ".", "-1"},
                 {NB_ACCELERATION, "/", "2"},
                 {NB_ACCELERATION, "/", "^2"},
                 {NB_ACCELERATION, "/", "/s"},
                 {NB_ACCELERATION, "/", "\xc2\xb2"},
                 {NB_ACCELERATION, "/", "\xb2"},
                 {NB_ACCELERATION, "_", "2"},
                 {NB_ACCELERATION, "", "-2"},
                 {NB_ACCELERATION, "", "^-2"},
                 {NB_ACCELERATION, ".", "-2"}};
    for (size_t k = 0; k < NB_COUNT(rates); k++) {
        int order = quantity == NB_SPEED ? 1 : 2;
        if (rates[k].quantity == quantity && find_rate(name, rates[k].mark, rates[k].power, order, unit))
            return true;
    }
    return find_simple(name, strlen(name), quantity, unit);
}

const char *nb_usual_unit(NbQuantity quantity) {
    static const char *const names[] = {[NB_LENGTH] = "m",
                                        [NB_TIME] = "s",
                                        [NB_ANGLE] = "deg",
                                        [NB_SPEED] = "m/s",
                                        [NB_ACCELERATION] = "m/s^2",
                                        [NB_DISCHARGE] = "m^3/s",
                                        [NB_UNIT_DISCHARGE] = "m^2/s"};
    return names[quantity];
}

const char *nb_unit_examples(NbQuantity quantity) {
    static const char *const examples[] = {[NB_LENGTH] = "m, cm, mm, in or ft",
                                           [NB_TIME] = "s, ms or min",
                                           [NB_ANGLE] = "deg or rad",
                                           [NB_SPEED] = "m/s or mm/s",
                                           [NB_ACCELERATION] = "m/s^2 or g",
                                           [NB_DISCHARGE] = "m^3/s, l/s or cfs",
                                           [NB_UNIT_DISCHARGE] = "m^2/s or l/s/m"};
    return examples[quantity];
}
