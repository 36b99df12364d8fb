#include "io/hdf5/trouble.h"

#include "base/text.h"

#include <string.h>

#define OPEN_ELSEWHERE "a program has it open; close it there, or if that has ended, run h5clear -s on it"
#define TOO_NEW                                                                                              \
    "it is in a newer format than this nbsim's HDF5 " H5_VERSION " reads. Write it again in an older "       \
    "one, as with h5py's libver='v108', or build nbsim with a newer HDF5"

/* HDF5's error numbers do not tell these apart, so its words must. */
static const struct {
    const char *words;
    NbH5Trouble trouble;
} known[] = {{"locking", {OPEN_ELSEWHERE, true}},
             {"unable to lock", {OPEN_ELSEWHERE}},
             {"already open", {OPEN_ELSEWHERE}},
             {"version number", {TOO_NEW}}};

static herr_t match(unsigned depth, const H5E_error2_t *entry, void *trouble) {
    (void)depth;
    for (size_t k = 0; entry->desc && k < NB_COUNT(known); k++) {
        if (strstr(entry->desc, known[k].words)) *(NbH5Trouble *)trouble = known[k].trouble;
    }
    return 0;
}

NbH5Trouble nb_h5_trouble(void) {
    NbH5Trouble trouble = {0};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, match, &trouble);
    return trouble;
}

bool nb_h5_explain_filters(hid_t set, NbError *error) {
    hid_t creation = H5Dget_create_plist(set);
    bool lacks = false;
    for (int k = 0; !lacks && k < H5Pget_nfilters(creation); k++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)k, NULL, NULL, NULL, sizeof name, name, NULL);
        lacks = H5Zfilter_avail(filter) == 0;
        if (lacks)
            nb_error_append(
                error,
                ": it needs the filter '%s' (number %d), which this HDF5 lacks. Write it again with "
                "gzip or no compression, or name the filter's plugin folder in HDF5_PLUGIN_PATH",
                nb_excerpt(name).text, filter);
    }
    H5Pclose(creation);
    return lacks;
}
