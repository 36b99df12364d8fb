#include "models/agents/rules/text.h"

#include "base/files.h"
#include "base/text_file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20, MOST_INCLUDES = 256 };

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-. "

typedef struct {
    const char *rule;
    NbText *text;
    NbArena *arena;
    const char *paths[MOST_INCLUDES];
    size_t path_count, includes, bytes;
} Reader;

/* A file that is being copied. */
typedef struct File {
    const char *path;
    size_t number;      /* from 1; 0 for the rule's own */
    const char *copied; /* up to here */
    size_t line;        /* which that is on */
    const struct File *parent;
} File;

static void add_plainly(NbText *text, const char *name, size_t length) {
    for (size_t k = 0; k < length; k++) nb_text_add(text, "%c", strchr(PLAIN "/", name[k]) ? name[k] : '_');
}

static void mark_line(Reader *reader, const File *file) {
    const char *name = strrchr(file->path, '/') + 1;
    nb_text_add(reader->text, "\n#line %zu \"", file->line);
    add_plainly(reader->text, name, strlen(name));
    nb_text_add(reader->text, "\"\n");
}

static void skip_to(File *file, const char *end) {
    for (; file->copied < end; file->copied++) file->line += *file->copied == '\n';
}

static void copy_to(Reader *reader, File *file, const char *end) {
    nb_text_add(reader->text, "%.*s", (int)(end - file->copied), file->copied);
    skip_to(file, end);
}

/* Within a line, which a comment or a backslash may continue. */
static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\f\v");
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (!end && strncmp(at, "\\\n", 2) != 0 && strncmp(at, "\\\r\n", 3) != 0) return at;
        at = end ? end + 2 : strchr(at, '\n') + 1;
    }
}

static const char *next_line(const char *at) {
    char quote = 0; /* or a slash, in a comment that ends with the line */
    for (; *at && *at != '\n'; at++) {
        if (*at == '\\' && at[1]) {
            at += strncmp(at + 1, "\r\n", 2) == 0 ? 2 : 1;
        } else if (quote) {
            if (*at == quote && quote != '/') quote = 0;
        } else if (*at == '"' || *at == '\'' || strncmp(at, "//", 2) == 0) {
            quote = *at;
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            if (!end) return at + strlen(at);
            at = end + 1;
        }
    }
    return at + (*at == '\n');
}

/* Moves past a word and the blanks after it, if it is this one. */
static bool take(const char **at, const char *word) {
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at = skip_blanks(*at + strlen(word));
    return true;
}

static bool find_beside(const char *neighbor, const char *name, NbPath *found) {
    NbPath joined;
    NbError ignored;
    return nb_path_join(nb_path_folder(neighbor).text, name, &joined, &ignored) == NB_OK &&
           realpath(joined.text, found->text) && nb_is_plain_file(found->text);
}

// NOLINTBEGIN(misc-no-recursion): MOST_INCLUDES bounds it

static NbStatus add_file(Reader *reader, File file, NbError *error);

static NbStatus add_included(Reader *reader, const File *parent, const char *path, NbError *error) {
    /* Its guard, or its #pragma once, would leave nothing. */
    for (const File *open = parent; open; open = open->parent) {
        if (strcmp(open->path, path) == 0) return NB_OK;
    }
    if (++reader->includes > MOST_INCLUDES)
        return nb_fail(error, NB_BAD_INPUT, "'%s' includes files too often; the limit is %d times",
                       reader->rule, MOST_INCLUDES);
    size_t k = 0;
    while (k < reader->path_count && strcmp(reader->paths[k], path) != 0) k++;
    if (k == reader->path_count) reader->paths[reader->path_count++] = nb_arena_copy(reader->arena, path);
    if (!reader->paths[k]) return nb_fail_memory(error);
    nb_text_add(reader->text, "\n#ifndef INCLUDED_ONCE_%zu", k + 1);
    NB_TRY(add_file(reader, (File){reader->paths[k], k + 1, .parent = parent}, error));
    nb_text_add(reader->text, "#endif");
    return NB_OK;
}

/* A file that cannot be had is left to the compiler to report, since an #if may leave it out. */
static NbStatus include(Reader *reader, const File *file, const char *at, NbError *error) {
    size_t length = *at == '"' || *at == '<' ? strcspn(at + 1, "\">\n") : 0;
    char *name = strndup(at + (length > 0), length);
    NbPath *path = malloc(sizeof *path);
    NbStatus status = name && path ? NB_OK : nb_fail_memory(error);
    if (status == NB_OK && (find_beside(file->path, name, path) || find_beside(reader->rule, name, path))) {
        status = add_included(reader, file, path->text, error);
    } else if (length > 0) {
        nb_text_add(reader->text, "#error \"cannot find ");
        add_plainly(reader->text, at + 1, length);
        nb_text_add(reader->text, ", which is relative to this file\"");
    } else {
        nb_text_add(reader->text, "#error \"expected a file's name in double quotes\"");
    }
    free(name);
    free(path);
    return status;
}

static NbStatus add_lines(Reader *reader, File *file, NbError *error) {
    mark_line(reader, file);
    for (const char *line = file->copied, *next = NULL; *line; line = next) {
        const char *at = skip_blanks(line);
        next = next_line(line);
        if (!take(&at, "#")) continue;
        bool includes = take(&at, "include"), once = !includes && take(&at, "pragma") && take(&at, "once");
        /* The compiler skips the marks in a branch that is not taken, so each later branch gets one. */
        if (!includes && !once && !take(&at, "el") && !take(&at, "endif")) continue;
        copy_to(reader, file, includes || once ? line : next);
        if (includes) NB_TRY(include(reader, file, at, error));
        if (once) nb_text_add(reader->text, "#define INCLUDED_ONCE_%zu", file->number);
        skip_to(file, next);
        mark_line(reader, file);
    }
    nb_text_add(reader->text, "%s\n\n", file->copied);
    return NB_OK;
}

static NbStatus add_file(Reader *reader, File file, NbError *error) {
    char *content = NULL;
    NB_TRY(nb_read_text_file(file.path, MOST_BYTES, &content, error));
    file.copied = content;
    file.line = 1;
    reader->bytes += strlen(content);
    NbStatus status =
        reader->bytes <= MOST_BYTES
            ? add_lines(reader, &file, error)
            : nb_fail(error, NB_BAD_INPUT, "'%s' is too long with all that it includes; the limit is %s",
                      reader->rule, nb_bytes(MOST_BYTES).text);
    free(content);
    return status;
}

// NOLINTEND(misc-no-recursion)

NbStatus nb_rule_read(const char *path, NbText *text, NbArena *arena, NbList *included, NbError *error) {
    Reader reader = {path, text, arena};
    NB_TRY(add_file(&reader, (File){path}, error));
    *included =
        (NbList){nb_arena_allocate(arena, reader.path_count, sizeof *reader.paths), reader.path_count};
    if (!included->items || text->failed) return nb_fail_memory(error);
    memcpy(included->items, reader.paths, reader.path_count * sizeof *reader.paths);
    return NB_OK;
}
