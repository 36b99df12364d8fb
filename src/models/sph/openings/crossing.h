/* The particles that come and go by the inlets and outlets. */
#pragma once

#include "engine/search/search.h"
#include "scene/scene.h"

typedef struct {
    const NbScene *scene;
    NbBuffer *openings, *tally, *births;
    uint32_t *host_tally;
    int64_t *whole_tally; /* of all ranks */
    NbFrame newborn;

    double odometer; /* the most that a particle has gone since the last look, in radii */
    uint64_t next_id, buffered;
    uint64_t (*passed)[2]; /* for each opening: the particles that have entered by it, and left */
} NbTraffic;

/* Destroy it whether or not this succeeds. */
NbStatus nb_traffic_create(NbTraffic *traffic, const NbScene *scene, NbGpu *gpu, NbError *error);
void nb_traffic_destroy(NbTraffic *traffic);
void nb_traffic_state(NbTraffic *traffic, NbState *state);

/* Before a step. `program` has the engine's openings.cl. */
NbStatus nb_traffic_cross(NbTraffic *traffic, NbProgram *program, NbSearch *search, NbError *error);

/* By all openings together. */
uint64_t nb_traffic_entered(const NbTraffic *traffic);
uint64_t nb_traffic_exited(const NbTraffic *traffic);
