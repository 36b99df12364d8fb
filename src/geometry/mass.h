/* The volume of a body, and how it is spread. */
#pragma once

#include "geometry/shape.h"

#define NB_AMPLE_THICKNESS 4

NbBulk nb_body_bulk(const NbBody *body);
