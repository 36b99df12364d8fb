// A Lennard-Jones fluid of unit masses. The potential is cut at the radius, and tilted so that both it and the
// force end at zero there; the leapfrog then conserves energy well.

// The potential, and the force that parts a pair.
float2 potential_and_force(Parameters p, float r) {
    float s2 = p.sigma * p.sigma / (r * r), s6 = s2 * s2 * s2;
    return 4 * p.epsilon * s6 * (float2)(s6 - 1, (12 * s6 - 6) / r);
}

void pair(Parameters p, Agent self, Other other, Sums *sums) {
    float2 here = potential_and_force(p, other.distance), at_cut = potential_and_force(p, p.radius);
    float3 force = (at_cut.y - here.y) / other.distance * other.offset;
    sums->fx = force.x;
    sums->fy = force.y;
    sums->fz = force.z;
    sums->potential = (here.x - at_cut.x + (other.distance - p.radius) * at_cut.y) / 2;
}

void update(Parameters p, Agent *self, Sums sums, float dt) {
    float3 kick = dt * (float3)(sums.fx, sums.fy, sums.fz);
    // Velocities are half a step behind the positions.
    float3 now = self->velocity + kick / 2;
    self->kinetic = dot(now, now) / 2;
    self->energy = self->kinetic + sums.potential;
    self->velocity += kick;
}
