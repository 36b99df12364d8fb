#include "base/text_file.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unicode/ucsdet.h>
#include <unicode/ustring.h>

enum { PIECE = 1 << 16, SAMPLE = 1 << 10 };

/* The confidence that ICU has in UTF-16 for any bytes at all. */
enum { MERE_GUESS = 10 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The likeliest match of this family that gives text with no zeros in it, or NULL. */
static const char *best_match(UCharsetDetector *detector, const char *family, UErrorCode *status) {
    int32_t count = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &count, status);
    for (int32_t k = 0; k < count && U_SUCCESS(*status); k++) {
        const char *name = ucsdet_getName(matches[k], status);
        if (!strstr(name, family) || ucsdet_getConfidence(matches[k], status) <= MERE_GUESS) continue;
        UChar text[SAMPLE + 1] = {0};
        int32_t length = ucsdet_getUChars(matches[k], text, SAMPLE, status);
        if (U_SUCCESS(*status) && u_strlen(text) == length) return name;
    }
    return NULL;
}

/* ICU's name for it, or "" if the bytes are neither UTF-16 nor UTF-32. */
static NbShortText wide_encoding(const char *start, size_t length) {
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, start, length < SAMPLE ? (int32_t)length : SAMPLE, &status);
    /* In this order, since a digit and a tab in UTF-16 are also a character in UTF-32. */
    const char *found = best_match(detector, "UTF-16", &status);
    if (!found) found = best_match(detector, "UTF-32", &status);
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s", found ? found : "");
    ucsdet_close(detector);
    return name;
}

bool nb_starts_wide_text(const void *start, size_t length) {
    return *wide_encoding(start, length).text;
}

static NbStatus refuse_binary(const char *path, NbError *error) {
    return nb_fail(
        error, NB_BAD_INPUT,
        "'%s' is not text, but a binary file of a kind that is not read here; export it as plain text", path);
}

/* Binary files that are given by mistake, by their first bytes. */
static const struct {
    const char *start, *message;
} binaries[] = {
    {"PK\3\4", "a workbook or a compressed file; unpack it, or save it as plain text"},
    {"\x1f\x8b", "a workbook or a compressed file; unpack it, or save it as plain text"},
    {"\x93NUMPY", "one of NumPy's binary arrays; save it as text, with numpy.savetxt"},
    {"\x89HDF", "an HDF5 file, and text is expected here; export it as plain text"},
    {"\x89PNG", "a PNG picture, and text is expected here; export its values as plain text"},
    {"\xff\xd8\xff", "a JPEG picture, and text is expected here; export its values as plain text"},
};

/* For bytes with zeros among them, which 8-bit text never has. */
static NbStatus find_encoding(const char *path, const NbText *bytes, NbShortText *encoding, NbError *error) {
    for (size_t k = 0; k < NB_COUNT(binaries); k++) {
        if (strncmp(bytes->data, binaries[k].start, strlen(binaries[k].start)) == 0)
            return nb_fail(error, NB_BAD_INPUT, "'%s' is %s", path, binaries[k].message);
    }
    *encoding = wide_encoding(bytes->data, bytes->length);
    return *encoding->text ? NB_OK : refuse_binary(path, error);
}

static NbStatus refuse_size(const char *path, size_t most_bytes, NbError *error) {
    return nb_fail(error, NB_BAD_INPUT, "'%s' is too large: the limit for this kind of file is %s", path,
                   nb_bytes((double)most_bytes).text);
}

/* In pieces, since a pipe has no size, and so that what is not text is soon refused. */
static NbStatus read_bytes(FILE *file, const char *path, size_t most_bytes, NbText *bytes,
                           NbShortText *encoding, NbError *error) {
    struct stat found;
    if (fstat(fileno(file), &found) == 0 && (uint64_t)found.st_size > most_bytes)
        return refuse_size(path, most_bytes, error);
    for (size_t fresh = PIECE; fresh == PIECE;) {
        if (!nb_text_reserve(bytes, PIECE)) return nb_fail_memory(error);
        char *piece = bytes->data + bytes->length;
        fresh = fread(piece, 1, PIECE, file);
        if (ferror(file)) return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot read '%s'", path);
        piece[fresh] = '\0';
        bytes->length += fresh;
        if (bytes->length > most_bytes) return refuse_size(path, most_bytes, error);
        if (!*encoding->text && strlen(piece) < fresh) NB_TRY(find_encoding(path, bytes, encoding, error));
    }
    return NB_OK;
}

/* With iconv, since ICU's converters stop at 2 GiB. */
static NbStatus decode(const char *path, const char *encoding, const NbText *bytes, NbText *text,
                       NbError *error) {
    size_t left = bytes->length, room = left / 2 * 3;
    if (!nb_text_reserve(text, room)) return nb_fail_memory(error);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return nb_fail(error, NB_BAD_INPUT, "'%s' is %s, which this system cannot read; save it as UTF-8",
                       path, encoding);
    }
    char *from = bytes->data, *to = text->data;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    *to = '\0';
    text->length = (size_t)(to - text->data);
    if (left == 0) return strlen(text->data) < text->length ? refuse_binary(path, error) : NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s' starts as %s, but byte %zu is not; save it as UTF-8", path,
                   encoding, bytes->length - left);
}

NbStatus nb_read_text_file(const char *path, size_t most_bytes, char **text, NbError *error) {
    FILE *file = fopen(path, "rb");
    if (!file) return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot open '%s'", path);
    NbText content = {0};
    NbShortText encoding = {""};
    NbStatus status = read_bytes(file, path, most_bytes, &content, &encoding, error);
    fclose(file);
    if (status == NB_OK && *encoding.text) {
        NbText wide = content;
        content = (NbText){0};
        status = decode(path, encoding.text, &wide, &content, error);
        nb_text_free(&wide);
    }
    if (status != NB_OK) {
        nb_text_free(&content);
        return status;
    }
    size_t marks = 0; /* a file that was converted may have two */
    while (strncmp(content.data + marks, BYTE_ORDER_MARK, 3) == 0) marks += 3;
    if (marks) memmove(content.data, content.data + marks, content.length - marks + 1);
    *text = content.data;
    return NB_OK;
}
