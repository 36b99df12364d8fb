/* model.species: groups with values of their own. A model's struct starts with its *traits*, the keys that a
 * species may have too. An item of its list `species` starts with the same traits, and then has the name. */
#pragma once

#include "scene/module.h"

/* The first row of an item's table. */
#define NB_SPECIES_NAME_KEY(Struct)                                                                          \
    {                                                                                                        \
        NB_KEY(Struct, name, TEXT), .required = true, .allows_index = true,                                  \
                                    .help = "that of a group in particles"                                   \
    }

#define NB_SPECIES_KEY(Struct, items)                                                                        \
    { NB_KEY(Struct, species, OBJECTS), .table = &(items), .help = "groups with values of their own" }

typedef struct {
    const NbTable *table; /* of an item; NULL if the model has no species */
    const void *common;   /* the model's own traits */
    NbList items;
} NbSpecies;

/* For the scene's model, with these keys. */
NbSpecies nb_species_of(const NbScene *scene, const void *keys);

/* Each item is a *kind*, and so are the model's own traits, last, if some group has no item. */
size_t nb_species_kinds(const NbScene *scene, NbSpecies species);

/* Fills in a kind's traits, with the model's where it has none. It takes the model's vectors only if it has
 * no vector at all, since they are ways to say one thing. */
void nb_species_traits(NbSpecies species, size_t kind, void *traits);

/* Finds each item's group, for nb_group_kind and for the groups' first speeds. */
NbStatus nb_species_plan(NbScene *scene, NbError *error);

static inline size_t nb_group_kind(const NbScene *scene, NbSpecies species, size_t group) {
    return scene->regions[group].species_item ? scene->regions[group].species_item - 1 : species.items.count;
}

/* The speed that a group's item gives it, or NaN. */
double nb_species_speed(const NbScene *scene, NbSpecies species, size_t group);

/* Notes the model's keys that every group has a value of its own for. */
NbStatus nb_species_overrule(const NbScene *scene, NbSpecies species, NbSetup *setup, NbError *error);
