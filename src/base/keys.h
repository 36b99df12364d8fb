/* Key tables: one description of each scenario key, which drives reading, checking and writing it. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* Each names the C type that the value is stored as, and what an absent key leaves there. */
typedef enum {
    NB_KEY_NUMBER,          /* double; NaN */
    NB_KEY_INTEGER,         /* int64_t; NB_UNSET */
    NB_KEY_FLAG,            /* bool; false */
    NB_KEY_TEXT,            /* const char *; NULL */
    NB_KEY_PATH,            /* the same: a file that exists, made absolute */
    NB_KEY_TEXTS,           /* NbList of const char *; no items pointer */
    NB_KEY_CHOICE,          /* int, an index into `choices`; NB_UNSET */
    NB_KEY_AXIS_CHOICES,    /* int[3], from one word or one per axis; NB_UNSET */
    NB_KEY_CHOICE_SET,      /* unsigned, a bit per choice; 0 */
    NB_KEY_VECTOR,          /* NbVector; no components */
    NB_KEY_ANGLES,          /* the same: a vector in 3D, and in 2D a number, which is its z */
    NB_KEY_PLAN,            /* the same, without the last axis */
    NB_KEY_VECTORS,         /* NbList of double[3]; no items pointer */
    NB_KEY_NUMBERS,         /* NbNumbers; no values */
    NB_KEY_NAMED_NUMBERS,   /* NbList of NbNamedNumbers, from an object; no items pointer */
    NB_KEY_OBJECT,          /* the struct of `table`, in place; read as if empty */
    NB_KEY_OPTIONAL_OBJECT, /* a pointer to the struct of `table`; NULL */
    NB_KEY_OBJECTS,         /* NbList of the struct of `table`; no items pointer */
    NB_KEY_VARIANT,         /* NbVariant, whose "type" key picks one of `variants`; no values */
    NB_KEY_VARIANTS,        /* NbList of NbVariant; no items pointer */
} NbKeyType;

#define NB_UNSET (-1)
#define NB_LARGEST_INTEGER 9007199254740991.0 /* 2^53 - 1: JSON parsers round beyond it */

typedef struct {
    double at[3];
    int components;
} NbVector;

typedef struct {
    void *items;
    size_t count;
} NbList;

typedef struct {
    int kind; /* an index into `variants` */
    void *values;
} NbVariant;

/* One number, a list of them, or a list of lists of one length. */
typedef struct {
    double *values;
    size_t count, columns; /* no columns unless it is a list of lists */
    bool is_list;
} NbNumbers;

typedef struct {
    const char *name;
    NbNumbers numbers;
    NbVariant variant; /* in place of those, if the key has `variants` */
} NbNamedNumbers;

typedef struct NbTable NbTable;

typedef struct {
    const char *name;
    size_t offset;
    NbKeyType type;
    bool required;
    bool above_min;     /* `min` itself is not allowed */
    bool allows_auto;   /* the word "auto" stands for NaN */
    bool allows_index;  /* text may be given as a whole number */
    bool is_free_form;  /* an object that other code reads */
    bool may_change;    /* when a run is resumed */
    const char *preset; /* the default, as JSON */
    double min, max;    /* for numbers, and for each component of a vector */
    size_t most_items;  /* for vectors or named numbers; 0 for no limit */
    const char *unit;
    const char *const *choices; /* ends with NULL */
    const NbTable *table;
    const NbTable *const *variants; /* ends with NULL */
    const char *help;
} NbKey;

struct NbTable {
    const char *name;  /* the value of "type", for a variant */
    const NbKey *keys; /* up to 64; ends with {0} */
    size_t size;
};

static inline bool nb_key_allows(const NbKey *key, double number) {
    return (key->above_min ? number > key->min : number >= key->min) && number <= key->max;
}

/* The number at a dotted path, and its key; or NULL. On the way, an absent vector gets so many zeros. */
double *nb_key_give_number(const NbTable *table, void *values, const char *path, int components,
                           const NbKey **found);

static inline double *nb_key_find_number(const NbTable *table, void *values, const char *path,
                                         const NbKey **found) {
    return nb_key_give_number(table, values, path, 0, found);
}

/* A copy whose numbers are all its own; it shares texts and lists of vectors. NULL if memory runs out. */
void *nb_keys_copy(const NbTable *table, const void *values, NbArena *arena);

/* Whether a dotted path is that of the other, or of a part of it. */
bool nb_path_lies_within(const char *path, const char *other);

/* "list.index.member", for a message. The member may be NULL. */
NbShortText nb_key_path(const char *list, size_t index, const char *member);

/* Starts a table row for a key that is named after the member it fills. */
#define NB_KEY(Struct, member, kind)                                                                         \
    .name = #member, .offset = offsetof(Struct, member), .type = NB_KEY_##kind

#define NB_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Wide enough for any units, and narrow enough that squares fit in a float. */
#define NB_LARGEST 1e15
#define NB_ANY_SIGN .min = -NB_LARGEST, .max = NB_LARGEST
#define NB_NOT_NEGATIVE .min = 0, .max = NB_LARGEST
#define NB_POSITIVE .min = 0, .above_min = true, .max = NB_LARGEST
