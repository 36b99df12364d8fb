// The built-in boids, as a rule to start from.

void pair(Parameters p, Agent self, Other other, Sums *sums) {
    float3 pull = p.cohesion * other.offset + p.alignment * (other.velocity - self.velocity);
    float nearness = fmax(other.inverse_distance - 1 / p.separation_radius, 0.0f);
    float3 push = nearness * other.offset;
    *sums = (Sums){1, pull.x, pull.y, pull.z, push.x, push.y, push.z};
}

void update(Parameters p, Agent *self, Sums sums, float dt) {
    float3 pull = (float3)(sums.pull_x, sums.pull_y, sums.pull_z) / fmax(sums.count, 1.0f);
    self->velocity += dt * (pull - p.separation * (float3)(sums.push_x, sums.push_y, sums.push_z));
    float speed = sqrt(dot(self->velocity, self->velocity));
    if (speed > 0) self->velocity *= clamp(speed, p.min_speed, p.max_speed) / speed;
}
