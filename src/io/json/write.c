/* Writing a table's struct, or a document, as JSON. cJSON's own printer is not used, because it loses digits.
 */
#include "io/json/json.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <math.h>

/* Stands for a byte that is not UTF-8, as a path may have. */
enum { REPLACEMENT_CHARACTER = 0xfffd };

// NOLINTBEGIN(misc-no-recursion)

typedef struct {
    NbText *text;
    int dimensions, depth;
} Writer;

static void new_line(Writer *writer, bool after_item) {
    nb_text_add(writer->text, "%s\n%*s", after_item ? "," : "", 2 * writer->depth, "");
}

static void write_string(NbText *text, const char *value) {
    nb_text_add(text, "\"");
    for (size_t length = 0; *value; value += length ? length : 1) {
        length = nb_utf8_length(value);
        if (length == 0 || (unsigned char)*value < ' ') {
            nb_text_add(text, "\\u%04x", length ? *value : REPLACEMENT_CHARACTER);
        } else {
            nb_text_add(text, "%s%.*s", *value == '"' || *value == '\\' ? "\\" : "", (int)length, value);
        }
    }
    nb_text_add(text, "\"");
}

static void write_row(NbText *text, const double *values, size_t count) {
    for (size_t k = 0; k < count; k++) nb_text_add(text, "%s%s", k ? ", " : "[", nb_number(values[k]).text);
    nb_text_add(text, "]");
}

static void write_vector(Writer *writer, const double *vector) {
    write_row(writer->text, vector, (size_t)writer->dimensions);
}

static void write_numbers(NbText *text, const NbNumbers *numbers) {
    if (!numbers->is_list) nb_text_add(text, "%s", nb_number(numbers->values[0]).text);
    if (numbers->is_list && !numbers->columns) write_row(text, numbers->values, numbers->count);
    for (size_t k = 0; numbers->columns && k < numbers->count; k += numbers->columns) {
        nb_text_add(text, k ? ", " : "[");
        write_row(text, numbers->values + k, numbers->columns);
    }
    if (numbers->columns) nb_text_add(text, "]");
}

static void write_object(Writer *writer, const NbTable *table, const void *values);

static void write_named_numbers(Writer *writer, const NbKey *key, const NbList *list) {
    NbText *text = writer->text;
    nb_text_add(text, "{");
    for (size_t k = 0; k < list->count; k++) {
        const NbNamedNumbers *item = (const NbNamedNumbers *)list->items + k;
        if (k) nb_text_add(text, ", ");
        write_string(text, item->name);
        nb_text_add(text, ": ");
        if (item->variant.values)
            write_object(writer, key->variants[item->variant.kind], item->variant.values);
        if (!item->variant.values) write_numbers(text, &item->numbers);
    }
    nb_text_add(text, "}");
}

static void write_angles(Writer *writer, const NbVector *angles) {
    if (writer->dimensions == 3) write_vector(writer, angles->at);
    if (writer->dimensions == 2) nb_text_add(writer->text, "%s", nb_number(angles->at[2]).text);
}

static void write_axis_choices(Writer *writer, const NbKey *key, const int *choices) {
    for (int axis = 0; axis < writer->dimensions; axis++) {
        nb_text_add(writer->text, "%s\"%s\"", axis ? ", " : "[", key->choices[choices[axis]]);
    }
    nb_text_add(writer->text, "]");
}

static void write_choice_set(NbText *text, const NbKey *key, unsigned bits) {
    nb_text_add(text, "[");
    for (int k = 0; key->choices[k]; k++) {
        if (bits >> k & 1) nb_text_add(text, "\"%s\"%s", key->choices[k], bits >> (k + 1) ? ", " : "");
    }
    nb_text_add(text, "]");
}

static void write_texts(NbText *text, const NbList *list) {
    nb_text_add(text, "[");
    for (size_t k = 0; k < list->count; k++) {
        if (k) nb_text_add(text, ", ");
        write_string(text, ((const char *const *)list->items)[k]);
    }
    nb_text_add(text, "]");
}

static void write_list(Writer *writer, const NbKey *key, const NbList *list) {
    nb_text_add(writer->text, "[");
    writer->depth++;
    for (size_t k = 0; k < list->count; k++) {
        new_line(writer, k > 0);
        if (key->table) {
            write_object(writer, key->table, (const char *)list->items + k * key->table->size);
        } else if (key->variants) {
            const NbVariant *variant = (const NbVariant *)list->items + k;
            write_object(writer, key->variants[variant->kind], variant->values);
        } else {
            write_vector(writer, (const double *)list->items + 3 * k);
        }
    }
    writer->depth--;
    if (list->count > 0) new_line(writer, false);
    nb_text_add(writer->text, "]");
}

static bool is_absent(const NbKey *key, const void *value) {
    switch (key->type) {
    case NB_KEY_NUMBER: return isnan(*(const double *)value) && !key->allows_auto;
    case NB_KEY_INTEGER: return *(const int64_t *)value == NB_UNSET;
    case NB_KEY_PATH:
    case NB_KEY_TEXT: return !*(const char *const *)value;
    case NB_KEY_CHOICE:
    case NB_KEY_AXIS_CHOICES: return *(const int *)value == NB_UNSET;
    case NB_KEY_PLAN:
    case NB_KEY_ANGLES:
    case NB_KEY_VECTOR: return ((const NbVector *)value)->components == 0;
    case NB_KEY_VECTORS:
    case NB_KEY_VARIANTS:
    case NB_KEY_TEXTS:
    case NB_KEY_NAMED_NUMBERS:
    case NB_KEY_OBJECTS: return !((const NbList *)value)->items;
    case NB_KEY_OPTIONAL_OBJECT: return !*(void *const *)value;
    case NB_KEY_VARIANT: return !((const NbVariant *)value)->values;
    case NB_KEY_NUMBERS: return !((const NbNumbers *)value)->values;
    default: return false;
    }
}

static void write_value(Writer *writer, const NbKey *key, const void *value) {
    NbText *text = writer->text;
    const double *number = value;
    const NbVariant *variant = value;
    switch (key->type) {
    case NB_KEY_NUMBER: nb_text_add(text, "%s", isnan(*number) ? "\"auto\"" : nb_number(*number).text); break;
    case NB_KEY_INTEGER: nb_text_add(text, "%" PRId64, *(const int64_t *)value); break;
    case NB_KEY_FLAG: nb_text_add(text, "%s", *(const bool *)value ? "true" : "false"); break;
    case NB_KEY_PATH:
    case NB_KEY_TEXT: write_string(text, *(const char *const *)value); break;
    case NB_KEY_TEXTS: write_texts(text, value); break;
    case NB_KEY_CHOICE: write_string(text, key->choices[*(const int *)value]); break;
    case NB_KEY_AXIS_CHOICES: write_axis_choices(writer, key, value); break;
    case NB_KEY_CHOICE_SET: write_choice_set(text, key, *(const unsigned *)value); break;
    case NB_KEY_PLAN:
        write_vector(&(Writer){text, writer->dimensions - 1}, ((const NbVector *)value)->at);
        break;
    case NB_KEY_ANGLES: write_angles(writer, value); break;
    case NB_KEY_VECTOR: write_vector(writer, ((const NbVector *)value)->at); break;
    case NB_KEY_VECTORS:
    case NB_KEY_VARIANTS:
    case NB_KEY_OBJECTS: write_list(writer, key, value); break;
    case NB_KEY_NUMBERS: write_numbers(text, value); break;
    case NB_KEY_NAMED_NUMBERS: write_named_numbers(writer, key, value); break;
    case NB_KEY_OBJECT: write_object(writer, key->table, value); break;
    case NB_KEY_OPTIONAL_OBJECT: write_object(writer, key->table, *(void *const *)value); break;
    case NB_KEY_VARIANT: write_object(writer, key->variants[variant->kind], variant->values); break;
    }
}

static void write_object(Writer *writer, const NbTable *table, const void *values) {
    nb_text_add(writer->text, "{");
    writer->depth++;
    bool any = table->name != NULL;
    if (any) {
        new_line(writer, false);
        nb_text_add(writer->text, "\"type\": \"%s\"", table->name);
    }
    for (const NbKey *key = table->keys; key->name; key++) {
        const void *value = (const char *)values + key->offset;
        if (is_absent(key, value)) continue;
        new_line(writer, any);
        nb_text_add(writer->text, "\"%s\": ", key->name);
        write_value(writer, key, value);
        any = true;
    }
    writer->depth--;
    new_line(writer, false);
    nb_text_add(writer->text, "}");
}

static void print_value(NbText *text, const cJSON *json, bool key_lines) {
    if (cJSON_IsString(json)) {
        write_string(text, json->valuestring);
    } else if (cJSON_IsNumber(json)) {
        /* What overflowed must do so again. */
        nb_text_add(text, "%s", isfinite(json->valuedouble) ? nb_number(json->valuedouble).text : "1e999");
    } else if (cJSON_IsArray(json) || cJSON_IsObject(json)) {
        nb_text_add(text, cJSON_IsArray(json) ? "[" : "{");
        for (const cJSON *child = json->child; child; child = child->next) {
            nb_text_add(text, "%s%s", child == json->child ? "" : ",",
                        key_lines              ? "\n  "
                        : child == json->child ? ""
                                               : " ");
            if (cJSON_IsObject(json)) write_string(text, child->string);
            if (cJSON_IsObject(json)) nb_text_add(text, ": ");
            print_value(text, child, false);
        }
        nb_text_add(text, cJSON_IsArray(json) ? "]" : key_lines ? "\n}\n" : "}");
    } else {
        nb_text_add(text, cJSON_IsTrue(json) ? "true" : cJSON_IsFalse(json) ? "false" : "null");
    }
}

// NOLINTEND(misc-no-recursion)

void nb_json_print(NbText *text, const NbJson *json) {
    print_value(text, json, false);
}

void nb_json_print_document(NbText *text, const NbJson *json) {
    print_value(text, json, true);
}

void nb_json_write(NbText *text, const NbTable *table, const void *values, int dimensions) {
    Writer writer = {text, dimensions, 0};
    write_object(&writer, table, values);
    nb_text_add(text, "\n");
}
