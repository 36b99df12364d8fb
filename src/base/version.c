#include "api/nbsim.h"

const char *nbsim_version(void) {
    return NB_VERSION;
}
