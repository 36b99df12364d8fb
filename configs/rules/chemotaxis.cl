// Cells wander, give off an attractant, and drift up its gradient (Keller and Segel 1970).
// They meet only through the grid, so the rule has no sums and no function pair.

void update(Parameters p, Agent *self, Sums sums, float dt) {
    deposit(p.attractant, p.secretion * dt);
    self->velocity = p.sensitivity * grid_gradient(p.attractant, 0);
    self->shift = sqrt(2 * p.diffusion * dt) * (float3)(random_normal(self), random_normal(self), 0);
}
