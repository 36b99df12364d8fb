#include "engine/search/options.h"

#include "api/nbsim.h"

static const char *const searches[] = {[NB_SEARCH_AUTO] = "auto",
                                       [NB_SEARCH_GRID] = "grid",
                                       [NB_SEARCH_HASH] = "hash",
                                       [NB_SEARCH_BRUTE] = "brute",
                                       NULL};

static const char *const updates[] = {
    [NB_UPDATE_AUTO] = "auto", [NB_UPDATE_FULL] = "full", [NB_UPDATE_INCREMENTAL] = "incremental", NULL};

static const NbKey keys[] = {
    {NB_KEY(NbSearchOptions, skin, NUMBER), .allows_auto = true, .min = 0, .max = 3,
     .help = "how far past the radius lists reach, as a fraction of it; 0 for no lists"},
    {NB_KEY(NbSearchOptions, search, CHOICE), .preset = "\"auto\"", .choices = searches,
     .help = "how candidates are found"},
    {NB_KEY(NbSearchOptions, update, CHOICE), .preset = "\"auto\"", .choices = updates,
     .help = "how the particles are put back in order"},
    {0}};

const NbTable nb_search_table = {NULL, keys, sizeof(NbSearchOptions)};

const char *nbsim_search_name(NbSearchMethod method) {
    return method <= NB_SEARCH_BRUTE ? searches[method] : NULL;
}
