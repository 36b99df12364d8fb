/* Failures are returned, with a message that names the thing, its value and the fix. */
#pragma once

#include "api/nbsim.h"

#define NB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* Ends a message that no input should be able to cause. */
#define NB_OWN_FAULT "This is a fault in nbsim; please report it"

#define NB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define NB_TRY(call)                                                                                         \
    do {                                                                                                     \
        NbStatus try_status = (call);                                                                        \
        if (try_status != NB_OK) return try_status;                                                          \
    } while (0)

void nb_error_set(NbError *error, const char *format, ...) NB_PRINTF(2);
void nb_error_append(NbError *error, const char *format, ...) NB_PRINTF(2);

/* Puts "context: " before the message. */
void nb_error_prefix(NbError *error, const char *format, ...) NB_PRINTF(2);

/* Puts "parent." before a message that starts with a key. */
void nb_error_extend_path(NbError *error, const char *format, ...) NB_PRINTF(2);

/* Appends the system's reason for an errno value. */
void nb_error_add_reason(NbError *error, int code);

/* Macros, so that static analysis sees which status comes back. */
#define nb_fail(error, status, ...) (nb_error_set(error, __VA_ARGS__), (NbStatus)(status))
#define nb_fail_os(error, status, code, ...)                                                                 \
    (nb_error_set(error, __VA_ARGS__), nb_error_add_reason(error, code), (NbStatus)(status))
#define nb_fail_memory(error) nb_fail(error, NB_NO_RESOURCES, "this machine is out of memory")
