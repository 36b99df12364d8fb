#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Leaves errno alone, since nb_fail_os reads it afterwards. */
static void write_at(NbError *error, size_t start, const char *format, va_list arguments) {
    int saved = errno;
    vsnprintf(error->message + start, sizeof error->message - start, format, arguments);
    errno = saved;
}

void nb_error_set(NbError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
}

void nb_error_append(NbError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_at(error, strlen(error->message), format, arguments);
    va_end(arguments);
}

static void put_before(NbError *error, const char *joint, const char *format, va_list arguments) {
    NbError inner = *error;
    write_at(error, 0, format, arguments);
    nb_error_append(error, "%s%s", joint, inner.message);
}

void nb_error_prefix(NbError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_before(error, ": ", format, arguments);
    va_end(arguments);
}

void nb_error_extend_path(NbError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_before(error, ".", format, arguments);
    va_end(arguments);
}

void nb_error_add_reason(NbError *error, int code) {
    char reason[256];
    if (code != 0 && strerror_r(code, reason, sizeof reason) == 0) nb_error_append(error, ": %s", reason);
}
