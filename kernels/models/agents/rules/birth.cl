/* Fits a user's function birth to the engine. */

#define BIRTH_STREAM 128
#define INHERIT_FIELD(name) child->state.name = parent->state.name;

INLINE void birth(Parameters p, Agent parent, Agent *child);

INLINE void start_child(const Context *context, const Particle *parent, Particle *child, ulong id,
                        uint sibling) {
    RULE_FIELDS(INHERIT_FIELD)
#ifdef EATEN_WORD
    /* A parent that dies is not there to be told of its last meal, so its children share that. */
    for (int k = EATEN_WORD; k < EATEN_WORD + GRID_COUNT * RULE_PASS_COUNT; k++)
        ((float *)&child->state)[k] =
            parent->scalar < 0.0f ? ((const float *)&parent->state)[k] / -parent->scalar : 0.0f;
#endif
    Agent agent = agent_of(context, child, id, BIRTH_STREAM, sibling);
    int fault = NO_FAULT;
    birth(parameters_of(context, parent->position, 0, &fault),
          agent_of(context, parent, context->arrays.id[parent->index], BIRTH_STREAM + 1, 0), &agent);
    keep_agent(context, child, &agent);

    /* Solids and faces stop or turn its shift, and leave its velocity alone. */
    float3 velocity = child->velocity;
    particle_move(context, child, 0.0f);
    child->velocity = velocity;
    child->removed |= agent.removed;
    if (agent.children != 0) fault = FAULT_ONLY_IN_UPDATE;
    if (fault != NO_FAULT) child->fault = fault;
}
