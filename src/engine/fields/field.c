#include "engine/fields/field.h"

#include <math.h>
#include <string.h>

static size_t round_up(size_t words, size_t alignment) {
    return (words + alignment - 1) / alignment * alignment;
}

static size_t alignment_of(const NbField *field) {
    return field->width == NB_RECORD_WIDTH ? NB_RECORD_WIDTH : 1;
}

/* As the kernels' compiler lays out a struct, in which a record is a float4. */
static void lay_out(NbFields *fields, NbFieldRole role) {
    size_t end = 0, alignment = 1;
    for (NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (field->role != role) continue;
        field->word = round_up(end, alignment_of(field));
        end = field->word + field->width;
        if (alignment_of(field) > alignment) alignment = alignment_of(field);
    }
    fields->words[role] = round_up(end, alignment);
}

NbStatus nb_fields_add(NbFields *fields, NbField field, NbError *error) {
    bool is_stored = field.role != NB_VIEW;
    bool is_record = field.width == NB_RECORD_WIDTH && field.role == NB_STATE && field.is_hidden;
    size_t words = is_stored ? fields->words[field.role] + field.width : 0;
    const char *problem = nb_fields_find(fields, field.name)                             ? "is declared twice"
                          : fields->count == NB_MAX_FIELDS || words > NB_MAX_FIELD_WORDS ? "is one too many"
                          : field.view_point                                             ? NULL
                          : field.width != 1 && !is_record && (field.width != 3 || !is_stored)
                              ? "has a width that is not supported"
                          : field.type != NB_F32 && (field.type != NB_I32 || field.role != NB_ON_DEMAND)
                              ? "has a type that is not supported"
                              : NULL;
    if (problem) return nb_fail(error, NB_BAD_INPUT, "the field %s %s. " NB_OWN_FAULT, field.name, problem);
    fields->rows[fields->count++] = field;
    if (is_stored) lay_out(fields, field.role);
    return NB_OK;
}

const NbField *nb_fields_find(const NbFields *fields, const char *name) {
    for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (strcmp(field->name, name) == 0) return field;
    }
    return NULL;
}

void nb_field_start(const NbField *field, size_t species, float *state) {
    size_t at = field->start.is_list ? species : 0;
    for (size_t k = 0; k < field->width; k++)
        state[field->word + k] = at < field->start.count ? (float)field->start.values[at]
                                 : field->draw           ? NAN
                                                         : 0;
}

void nb_fields_start(const NbFields *fields, size_t species, float *state) {
    for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (field->role == NB_STATE) nb_field_start(field, species, state);
    }
}

void nb_fields_draw(const NbFields *fields, size_t species, uint64_t seed, uint64_t id, float *state) {
    for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (!field->draw || !isnan(state[field->word])) continue;
        NbRandom random = nb_random_stream(seed, id, (NbRandomPurpose)(NB_RANDOM_FIELD + field->word));
        state[field->word] = field->draw(field->context, species, &random);
    }
}

static void declare_record(NbText *source, const NbFields *fields, NbFieldRole role, const char *type) {
    size_t words = fields->words[role];
    nb_text_add(source, "typedef struct {%s", words ? "" : " float unused;");
    for (size_t k = 0; words && k < fields->count; k++) {
        const NbField *field = &fields->rows[k];
        if (field->role == role)
            nb_text_add(source, " %s%s %s%s;", field->type == NB_F32 ? "float" : "int",
                        field->width == NB_RECORD_WIDTH ? "4" : "", field->name,
                        field->width == 3 ? "[3]" : "");
    }
    nb_text_add(source, " } %s;\n", type);
}

void nb_fields_declare(NbText *source, const NbFields *fields) {
    declare_record(source, fields, NB_STATE, "ParticleState");
    declare_record(source, fields, NB_ON_DEMAND, "DerivedFields");
    nb_text_add(source, "#define DERIVED_WORDS %zu\n", fields->words[NB_ON_DEMAND]);
}
