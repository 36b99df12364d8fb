/* A JSON Schema from key tables. Each set of variants is defined once, under the name of its first key, since
 * shapes hold shapes. */
#include "io/json/json.h"

// NOLINTBEGIN(misc-no-recursion): only variants lead back to a table, and those are referred to

enum { MOST_SETS = 32 };

typedef struct {
    NbText text;
    const NbKey *sets[MOST_SETS];
    size_t set_count;
} Schema;

#define ADD(...) nb_text_add(&schema->text, __VA_ARGS__)

static void add_description(Schema *schema, const NbKey *key) {
    ADD("\"description\": \"");
    for (const char *at = key->help; *at; at++) ADD("%s%c", *at == '"' ? "\\" : "", *at);
    if (key->unit) ADD(" (%s)", key->unit);
    ADD("\", ");
    if (key->preset || key->allows_auto) ADD("\"default\": %s, ", key->preset ? key->preset : "\"auto\"");
}

/* These add the members of an object, without its braces. */

static void add_number(Schema *schema, const NbKey *key) {
    ADD("\"type\": \"%s\", \"%s\": %s, \"maximum\": %s", key->type == NB_KEY_INTEGER ? "integer" : "number",
        key->above_min ? "exclusiveMinimum" : "minimum", nb_number(key->min).text, nb_number(key->max).text);
}

static void add_choice(Schema *schema, const NbKey *key) {
    for (size_t k = 0; key->choices[k]; k++) ADD("%s\"%s\"", k ? ", " : "\"enum\": [", key->choices[k]);
    ADD("]");
}

static void add_text(Schema *schema, const NbKey *key) {
    (void)key;
    ADD("\"type\": \"string\"");
}

typedef void (*Part)(Schema *schema, const NbKey *key);

static void add_list(Schema *schema, const NbKey *key, Part item, size_t least, size_t most) {
    ADD("\"type\": \"array\", ");
    if (least) ADD("\"minItems\": %zu, ", least);
    if (most) ADD("\"maxItems\": %zu, ", most);
    ADD("\"items\": {");
    item(schema, key);
    ADD("}");
}

static void add_one_or_list(Schema *schema, const NbKey *key, Part one, Part item, size_t least,
                            size_t most) {
    ADD("\"anyOf\": [{");
    one(schema, key);
    ADD("}, {");
    add_list(schema, key, item, least, most);
    ADD("}]");
}

static void add_vector(Schema *schema, const NbKey *key) {
    add_list(schema, key, add_number, 2, 3);
}

static void add_row(Schema *schema, const NbKey *key) {
    add_one_or_list(schema, key, add_number, add_number, 1, 0);
}

static void add_table(Schema *schema, const NbTable *table);

static void add_object(Schema *schema, const NbKey *key) {
    add_table(schema, key->table);
}

static void add_variant(Schema *schema, const NbKey *key) {
    size_t k = 0;
    while (k < schema->set_count && schema->sets[k]->variants != key->variants) k++;
    schema->text.failed |= k == MOST_SETS;
    if (k == MOST_SETS) return;
    if (k == schema->set_count) schema->sets[schema->set_count++] = key;
    ADD("\"$ref\": \"#/$defs/%s\"", schema->sets[k]->name);
}

static void add_value(Schema *schema, const NbKey *key) {
    switch (key->type) {
    case NB_KEY_NUMBER:
    case NB_KEY_INTEGER:
        ADD("%s", key->allows_auto ? "\"anyOf\": [{" : "");
        add_number(schema, key);
        ADD("%s", key->allows_auto ? "}, {\"enum\": [\"auto\"]}]" : "");
        break;
    case NB_KEY_FLAG: ADD("\"type\": \"boolean\""); break;
    case NB_KEY_TEXT:
    case NB_KEY_PATH:
        ADD("\"type\": %s", key->is_free_form   ? "\"object\""
                            : key->allows_index ? "[\"string\", \"integer\"]"
                                                : "\"string\"");
        break;
    case NB_KEY_TEXTS: add_list(schema, key, add_text, 1, key->most_items); break;
    case NB_KEY_CHOICE: add_choice(schema, key); break;
    case NB_KEY_AXIS_CHOICES: add_one_or_list(schema, key, add_choice, add_choice, 2, 3); break;
    case NB_KEY_CHOICE_SET: add_list(schema, key, add_choice, 0, 0); break;
    case NB_KEY_VECTOR: add_vector(schema, key); break;
    case NB_KEY_ANGLES: add_one_or_list(schema, key, add_number, add_number, 3, 3); break;
    case NB_KEY_PLAN: add_one_or_list(schema, key, add_number, add_number, 1, 2); break;
    case NB_KEY_VECTORS: add_list(schema, key, add_vector, 0, key->most_items); break;
    case NB_KEY_NUMBERS: add_one_or_list(schema, key, add_number, add_row, 1, 0); break;
    case NB_KEY_NAMED_NUMBERS:
        ADD("\"type\": \"object\", \"additionalProperties\": {%s", key->variants ? "\"anyOf\": [{" : "");
        add_one_or_list(schema, key, add_number, add_row, 1, 0);
        if (key->variants) {
            ADD("}, {");
            add_variant(schema, key);
            ADD("}]");
        }
        ADD("}");
        break;
    case NB_KEY_OPTIONAL_OBJECT:
    case NB_KEY_OBJECT: add_object(schema, key); break;
    case NB_KEY_OBJECTS: add_list(schema, key, add_object, 0, key->most_items); break;
    case NB_KEY_VARIANT: add_variant(schema, key); break;
    case NB_KEY_VARIANTS: add_list(schema, key, add_variant, 0, key->most_items); break;
    }
}

static void add_table(Schema *schema, const NbTable *table) {
    ADD("\"type\": \"object\", \"additionalProperties\": false, \"required\": [");
    const char *comma = "";
    for (const NbKey *key = table->keys; key->name; key++) {
        if (!key->required) continue;
        ADD("%s\"%s\"", comma, key->name);
        comma = ", ";
    }
    ADD("], \"properties\": {");
    if (table->name) ADD("\"type\": {\"const\": \"%s\"}, ", table->name);
    for (const NbKey *key = table->keys; key->name; key++) {
        ADD("%s\"%s\": {", key == table->keys ? "" : ", ", key->name);
        add_description(schema, key);
        add_value(schema, key);
        ADD("}");
    }
    ADD("}");
}

/* Conditions, and not a choice among all, so that an editor reports only what is wrong with the type in hand.
 */
static void add_set(Schema *schema, const NbKey *key) {
    ADD("\"%s\": {\"type\": \"object\", \"required\": [\"type\"], \"properties\": {\"type\": {\"enum\": [",
        key->name);
    for (size_t k = 0; key->variants[k]; k++) ADD("%s\"%s\"", k ? ", " : "", key->variants[k]->name);
    ADD("]}}, \"allOf\": [");
    for (size_t k = 0; key->variants[k]; k++) {
        ADD("%s{\"if\": {\"required\": [\"type\"], \"properties\": {\"type\": {\"const\": \"%s\"}}}, "
            "\"then\": {",
            k ? ", " : "", key->variants[k]->name);
        add_table(schema, key->variants[k]);
        ADD("}}");
    }
    ADD("]}");
}

// NOLINTEND(misc-no-recursion)

NbStatus nb_json_schema(NbText *text, const NbTable *table, const char *title, NbError *error) {
    Schema *schema = &(Schema){0};
    ADD("{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\", \"title\": \"%s\", ", title);
    add_table(schema, table);
    ADD(", \"$defs\": {");
    for (size_t k = 0; k < schema->set_count; k++) {
        ADD("%s", k ? ", " : "");
        add_set(schema, schema->sets[k]);
    }
    ADD("}}");
    NbJson *json = NULL;
    NbStatus status =
        schema->text.failed ? nb_fail_memory(error) : nb_json_parse(schema->text.data, &json, error);
    if (status == NB_OK) nb_json_print_document(text, json);
    nb_json_destroy(json);
    nb_text_free(&schema->text);
    return status == NB_OK && text->failed ? nb_fail_memory(error) : status;
}
