/* Reading STL and OBJ files. Normals are ignored. */
#include "geometry/mesh.h"

#include "base/keys.h"
#include "base/limits.h"
#include "base/points.h"
#include "base/reserve.h"
#include "base/text.h"
#include "base/text_file.h"
#include "geometry/ears.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { STL_HEADER = 84, STL_RECORD = 50, STL_NORMAL = 12 };

#define TOO_MANY "the limit is %d triangles; decimate the mesh, since detail under a spacing is lost anyway"
#define BLANKS " \t\f\v"

static uint32_t little_endian(const unsigned char *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static NbStatus read_records(FILE *file, const char *path, uint32_t count, NbTriangles *triangles,
                             NbError *error) {
    for (uint32_t k = 0; k < count; k++) {
        unsigned char record[STL_RECORD];
        if (fread(record, sizeof record, 1, file) != 1)
            return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot read '%s'", path);
        double corners[3][3];
        for (size_t n = 0; n < 9; n++) {
            uint32_t bits = little_endian(record + STL_NORMAL + 4 * n);
            float value = 0;
            memcpy(&value, &bits, sizeof value);
            corners[n / 3][n % 3] = value;
            if (fabsf(value) <= NB_LARGEST) continue;
            return nb_fail(error, NB_BAD_INPUT,
                           "'%s', triangle %u: a coordinate is %g; expected a finite number", path, k + 1,
                           value);
        }
        nb_triangles_add(triangles, corners[0], corners[1], corners[2]);
    }
    return NB_OK;
}

/* `stored` is how many triangles the file's size has room for. */
static NbStatus check_count(const char *path, uint32_t count, double stored, NbError *error) {
    if (stored < count) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' ends in triangle %.0f of the %u that its header gives; export it again", path,
                       floor(stored) + 1, count);
    }
    if (stored >= count + 1.0) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' has room for %.0f triangles, but its header gives %u; export it again", path,
                       floor(stored), count);
    }
    if (count <= NB_MAX_TRIANGLES) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s' has %u triangles; " TOO_MANY, path, count, NB_MAX_TRIANGLES);
}

/* Text has no control bytes but blanks, and a binary file's count and first triangle are sure to have some.
 */
static bool has_control_bytes(const unsigned char *bytes, size_t count) {
    for (size_t k = 0; k < count; k++) {
        if (bytes[k] < '\t') return true;
    }
    return false;
}

/* Binary files often start with "solid" too, so the size and the bytes decide. */
static NbStatus read_if_binary(const char *path, bool *binary, NbTriangles *triangles, NbError *error) {
    FILE *file = fopen(path, "rb");
    if (!file) return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot open '%s'", path);
    unsigned char start[STL_HEADER + STL_RECORD] = {0};
    size_t length = fread(start, 1, sizeof start, file);
    struct stat found;
    bool whole =
        length >= STL_HEADER && fstat(fileno(file), &found) == 0 && fseek(file, STL_HEADER, SEEK_SET) == 0;
    uint32_t count = little_endian(start + STL_HEADER - 4);
    double stored = whole ? (double)(found.st_size - STL_HEADER) / STL_RECORD : 0;
    *binary = whole &&
              (stored == count || (has_control_bytes(start, length) && !nb_starts_wide_text(start, length)));
    /* Some programs leave the count at zero. */
    if (*binary && count == 0 && stored == floor(stored)) count = (uint32_t)fmin(stored, UINT32_MAX);
    NbStatus status = *binary ? check_count(path, count, stored, error) : NB_OK;
    if (*binary && status == NB_OK) status = read_records(file, path, count, triangles, error);
    fclose(file);
    return status;
}

typedef struct {
    char *rest;        /* of the line */
    NbPoints vertices; /* of the file if it is OBJ, else of the facet */
    double (*face)[3];
    size_t corners, capacity;
    NbTriangles *triangles;
    bool in_facet;
} Parser;

static const char *next_word(Parser *parser) {
    char *word = parser->rest + strspn(parser->rest, BLANKS), *end = word + strcspn(word, BLANKS);
    parser->rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

static NbStatus read_vertex(Parser *parser, NbError *error) {
    double position[3];
    for (int axis = 0; axis < 3; axis++) {
        char *word = (char *)next_word(parser), *comma = strchr(word, ',');
        if (comma) *comma = '.'; /* an exporter that followed its locale */
        if (nb_parse_number(word, &position[axis]) && fabs(position[axis]) <= NB_LARGEST) continue;
        return nb_fail(error, NB_BAD_INPUT, "%c is \"%s\"; expected a finite number", nb_axis_name(axis),
                       nb_excerpt(word).text);
    }
    return nb_points_add(&parser->vertices, position, NULL, error);
}

static NbStatus add_corner(Parser *parser, size_t vertex, NbError *error) {
    if (!NB_RESERVE(parser->face, parser->capacity, parser->corners + 1)) return nb_fail_memory(error);
    memcpy(parser->face[parser->corners++], parser->vertices.items[vertex].position, sizeof *parser->face);
    return NB_OK;
}

static NbStatus end_face(Parser *parser, NbError *error) {
    size_t corners = parser->corners;
    parser->corners = 0;
    if (corners < 3)
        return nb_fail(error, NB_BAD_INPUT, "a face has %zu corners; expected at least 3", corners);
    if (parser->triangles->count + corners - 2 > NB_MAX_TRIANGLES)
        return nb_fail(error, NB_BAD_INPUT, TOO_MANY, NB_MAX_TRIANGLES);
    return nb_triangles_add_face(parser->triangles, (const double(*)[3])parser->face, corners, error);
}

static NbStatus read_face(Parser *parser, NbError *error) {
    long long known = (long long)parser->vertices.count;
    for (const char *word = next_word(parser); *word && *word != '#'; word = next_word(parser)) {
        char *end = NULL;
        long long number = strtoll(word, &end, 10);
        if ((*end && *end != '/') || number == 0 || number > known || number < -known) {
            return nb_fail(error, NB_BAD_INPUT, "a face names vertex \"%s\"; expected 1 to %lld",
                           nb_excerpt(word).text, known);
        }
        NB_TRY(add_corner(parser, (size_t)(number > 0 ? number - 1 : known + number), error));
    }
    return end_face(parser, error);
}

static NbStatus end_facet(Parser *parser, NbError *error) {
    for (size_t k = 0; k < parser->vertices.count; k++) NB_TRY(add_corner(parser, k, error));
    parser->vertices.count = 0;
    parser->in_facet = false;
    return end_face(parser, error);
}

static NbStatus read_line(Parser *parser, NbError *error) {
    const char *word = next_word(parser);
    if (strcasecmp(word, "facet") == 0) {
        if (parser->in_facet)
            return nb_fail(error, NB_BAD_INPUT, "a facet starts inside another; export it again");
        parser->in_facet = true;
    }
    if (strcasecmp(word, "vertex") == 0 || strcmp(word, "v") == 0) return read_vertex(parser, error);
    if (strcasecmp(word, "endfacet") == 0) return end_facet(parser, error);
    if (strcmp(word, "surf") == 0)
        return nb_fail(error, NB_BAD_INPUT, "this is a free-form surface; export the model as polygons");
    return strcmp(word, "f") == 0 || strcmp(word, "fo") == 0 ? read_face(parser, error) : NB_OK;
}

/* Ends the statement that starts here, counts its lines, and returns the start of the next. A vertex or a
 * face goes on after a backslash; any other line may end in one of a Windows path. */
static char *cut_statement(char *start, size_t *lines) {
    char first = start[strspn(start, BLANKS)], *line = start;
    for (;;) {
        char *next = nb_cut_line(line), *end = line + strlen(line);
        ++*lines;
        while (end > line && strchr(BLANKS, end[-1])) end--;
        if ((first != 'v' && first != 'f') || end == line || end[-1] != '\\' || strchr(line, '#'))
            return next;
        memset(end - 1, ' ', (size_t)(next - end + 1));
        line = next;
    }
}

static NbStatus read_text(char *text, const char *path, NbTriangles *triangles, NbError *error) {
    Parser parser = {.triangles = triangles};
    NbStatus status = NB_OK;
    size_t line = 0;
    while (*text && status == NB_OK) {
        parser.rest = text;
        text = cut_statement(text, &line);
        status = read_line(&parser, error);
    }
    if (status == NB_OK && parser.in_facet)
        status = nb_fail(error, NB_BAD_INPUT, "the file ends inside a facet; export it again");
    if (status != NB_OK) nb_error_prefix(error, "'%s', line %zu", path, line);
    nb_points_free(&parser.vertices);
    free(parser.face);
    return status;
}

NbStatus nb_mesh_read(const char *path, NbTriangles *triangles, NbError *error) {
    bool binary = false;
    NB_TRY(read_if_binary(path, &binary, triangles, error));
    if (!binary) {
        char *text = NULL;
        NB_TRY(nb_read_text_file(path, NB_MAX_TEXT_BYTES, &text, error));
        NbStatus status = read_text(text, path, triangles, error);
        free(text);
        NB_TRY(status);
    }
    if (triangles->failed) return nb_fail_memory(error);
    return triangles->count > 0
               ? NB_OK
               : nb_fail(error, NB_BAD_INPUT, "'%s' has no triangles; expected STL or OBJ", path);
}
