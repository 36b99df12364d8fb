// Ants search for food and carry it home. Each lays a scent that leads back to where it last was, and follows
// the other kind. The longer it has walked, the less it lays, so that short ways win.
#define SEARCHING 0
#define CARRYING 1

float3 rotated(float3 heading, float angle) {
    return cos(angle) * heading + sin(angle) * (float3)(-heading.y, heading.x, 0);
}

void update(Parameters p, Agent *self, Sums sums, float dt) {
    float3 heading = length(self->velocity) > 0 ? normalize(self->velocity) : random_direction(self);
    float3 home = (float3)(p.nest[0], p.nest[1], 0) - self->position;
    bool is_home = length(home) < p.nest_radius;
    self->load += self->eaten.food;
    if (self->species == SEARCHING ? self->load > 0 : is_home) {
        self->species = 1 - self->species;
        self->walked = 0;
        heading = -heading;
    }
    if (is_home && self->species == SEARCHING) {
        self->delivered += self->load;
        self->load = self->walked = 0;
    }
    if (self->species == SEARCHING) consume(p.food, 1);

    // It turns toward the antenna that smells more. With a load it also has a faint sense of where home is.
    Grid followed = self->species == SEARCHING ? p.to_food : p.to_nest;
    float left = grid_value(followed, p.antenna * rotated(heading, 0.6));
    float right = grid_value(followed, p.antenna * rotated(heading, -0.6));
    float turn = p.following * (left - right) / (left + right + p.faintest);
    if (self->species == CARRYING) turn += p.homing * cross(heading, normalize(home)).z;
    self->velocity = p.speed * rotated(heading, turn * dt + p.wandering * sqrt(dt) * random_normal(self));

    deposit(self->species == SEARCHING ? p.to_nest : p.to_food, exp(-self->walked / p.memory) * dt);
    self->walked += p.speed * dt;
}
