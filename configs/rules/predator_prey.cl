// Sheep graze and wolves hunt them. A wolf that has caught one is busy for a while, and may then have a cub.
#define SHEEP 0
#define WOLF 1

// The first pass: each sheep counts the hungry wolves near it, and may be caught.
void hunt_pair(Parameters p, Agent self, Other other, hunt_sums *sums) {
    sums->wolves = other.species == WOLF && !other.busy;
}

void hunt_update(Parameters p, Agent *self, hunt_sums sums, float dt) {
    float rate = p.attack * sums.wolves / (M_PI_F * p.radius * p.radius);
    if (self->species == SHEEP && random_uniform(self) < 1 - exp(-rate * dt)) self->share = 1 / sums.wolves;
}

// The second: each of those wolves has an equal chance of being the one.
void pair(Parameters p, Agent self, Other other, Sums *sums) {
    sums->prey = other.share;
}

void update(Parameters p, Agent *self, Sums sums, float dt) {
    float chance = random_uniform(self);
    if (self->species == SHEEP) {
        consume(p.grass, p.grazing * grid_value(p.grass, 0) * dt);
        self->children = self->share == 0 && chance < p.lambs * self->eaten.grass;
    } else if (!self->busy) {
        self->busy = chance < sums.prey;
    } else if (chance < dt / p.handling) {
        self->busy = 0;
        self->children = random_uniform(self) < p.cubs;
    }
    self->removed = self->share > 0 || random_uniform(self) < p.death[self->species] * dt;
    self->velocity = p.speed * random_direction(self);
}

// A child starts as a copy of its parent, which is all that is needed here.
void birth(Parameters p, Agent parent, Agent *child) {
}
