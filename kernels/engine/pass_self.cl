/* The statements that load particle i for a pass. */

Particle self = particle_load(i, low[i], velocity[i]);
#if EXTRA_COUNT
self.extra = extra[i];
#endif
#if HAS_OPENINGS
const int opening = STANDING(high[i].w) >> NB_OPENING_SHIFT;
if (opening) self.opening = &openings[opening - 1];
#else
const int opening = 0;
#endif
