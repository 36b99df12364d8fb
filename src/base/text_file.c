#include "base/text_file.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE = 1 << 16 };

/* By the byte order mark, or by the zeros beside two plain first characters. NULL for 8-bit text. */
static const char *wide_encoding(const unsigned char start[4]) {
    if (memcmp(start, "\xff\xfe\0\0", 4) == 0) return "UTF-32LE";
    if (memcmp(start, "\0\0\xfe\xff", 4) == 0) return "UTF-32BE";
    if (memcmp(start, "\xff\xfe", 2) == 0) return "UTF-16LE";
    if (memcmp(start, "\xfe\xff", 2) == 0) return "UTF-16BE";
    if (start[0] && !start[1] && start[2] && !start[3]) return "UTF-16LE";
    return !start[0] && start[1] && !start[2] && start[3] ? "UTF-16BE" : NULL;
}

bool nb_starts_wide_text(const unsigned char start[4]) {
    return wide_encoding(start) != NULL;
}

static const char *encoding_of(const NbText *bytes) {
    return bytes->length >= 4 ? wide_encoding((const unsigned char *)bytes->data) : NULL;
}

static NbStatus refuse_binary(const char *path, const NbText *bytes, NbError *error) {
    bool zipped = strncmp(bytes->data, "PK\3\4", 4) == 0 || strncmp(bytes->data, "\x1f\x8b", 2) == 0;
    return nb_fail(error, NB_BAD_INPUT,
                   zipped ? "'%s' is a workbook or a compressed file; unpack it, or save it as plain text"
                          : "'%s' is not text, since it holds zero bytes; save it as UTF-8",
                   path);
}

static NbStatus refuse_size(const char *path, size_t most_bytes, NbError *error) {
    return nb_fail(error, NB_BAD_INPUT, "'%s' is too large: the limit for this kind of file is %s", path,
                   nb_bytes((double)most_bytes).text);
}

/* In pieces, since a pipe has no size, and so that what is not text is soon refused. */
static NbStatus read_bytes(FILE *file, const char *path, size_t most_bytes, NbText *bytes, NbError *error) {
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
        if (strlen(piece) < fresh && !encoding_of(bytes)) return refuse_binary(path, bytes, error);
    }
    return NB_OK;
}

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
    if (left == 0) return strlen(text->data) < text->length ? refuse_binary(path, text, error) : NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s' starts as %s, but byte %zu is not; save it as UTF-8", path,
                   encoding, bytes->length - left);
}

NbStatus nb_read_text_file(const char *path, size_t most_bytes, char **text, NbError *error) {
    FILE *file = fopen(path, "rb");
    if (!file) return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot open '%s'", path);
    NbText content = {0};
    NbStatus status = read_bytes(file, path, most_bytes, &content, error);
    fclose(file);
    if (status == NB_OK && encoding_of(&content)) {
        NbText wide = content;
        content = (NbText){0};
        status = decode(path, encoding_of(&wide), &wide, &content, error);
        nb_text_free(&wide);
    }
    if (status != NB_OK) {
        nb_text_free(&content);
        return status;
    }
    size_t marks = 0; /* a file that was converted may have two */
    while (strncmp(content.data + marks, "\xef\xbb\xbf", 3) == 0) marks += 3;
    if (marks) memmove(content.data, content.data + marks, content.length - marks + 1);
    *text = content.data;
    return NB_OK;
}
