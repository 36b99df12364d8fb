/* Counts the particles that cross each face, by the point where their move meets its plane. */

INLINE long component(long3 vector, uint axis) {
    return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z;
}

INLINE void watch_move(const Context *context, const Particle *self, long3 from) {
    for (uint k = 0; k < FLOW_FACES; k++) {
        const global NbCountingBox *face = &context->flow_faces[k];
        uint axis = face->axis, plane = (uint)face->min[axis];
        int before = as_int((uint)component(from, axis) - plane),
            after = as_int((uint)component(self->position, axis) - plane);
        if ((before ^ after) >= 0) continue; /* the low words rule out nearly all */
        if (face->species >= 0 && TAG_SPECIES(self->low.w) != face->species) continue;
        if (NB_BOX_SKIPS(*face, self->low.w)) continue;
        long3 move = nearest_image(context->space, self->position - from), start = from - LONG3(face->min);
        if (component(nearest_image(context->space, start), axis) != before ||
            before + component(move, axis) != after)
            continue;
        long3 met = (start - move * before / component(move, axis)) & LONG3(context->space->wrap);
        if (all(met >= 0 & met < LONG3(face->size))) add_to_sum(context->flow_counts, k, before < 0 ? 1 : -1);
    }
}
