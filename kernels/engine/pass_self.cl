/* The statements that load particle i for a pass. */

Particle self = particle_load(i, low[i], velocity[i]);
#if STATE_WORDS
self.state = STATE_ARRAY[i];
#endif
#if PASS_DERIVES
self.derived = derived[i];
#endif
if (PARTICLES_ARE_HELD) self.holder = STANDING(high[i].w) >> NB_HOLDER_SHIFT;
#if PASS_BEGINS
if (!RULE(begin)(&context, &self) && PASS_OVER_SOLIDS) continue;
#endif
