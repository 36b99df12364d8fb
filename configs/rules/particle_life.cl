// Particle life: all kinds repel up close, and farther out each has its own liking for each other kind.

void pair(Parameters p, Agent self, Other other, Sums *sums) {
    float r = other.distance / p.radius;
    float liking = p.attraction[self.species * (int)p.kinds + other.species];
    float pull = r < p.core ? r / p.core - 1 : liking * (1 - fabs(2 * r - 1 - p.core) / (1 - p.core));
    float3 force = other.distance > 0 ? pull / other.distance * other.offset : 0;
    sums->fx = force.x;
    sums->fy = force.y;
}

void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->velocity = exp(-p.friction * dt) * self->velocity + dt * p.strength * (float3)(sums.fx, sums.fy, 0);
}
