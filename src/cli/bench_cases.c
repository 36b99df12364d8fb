/* The scenarios of nbsim bench. */
#include "cli/bench.h"

#define DAM_BREAK(spacing, end)                                                                              \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [1.6, 0.67, 1.5]},"                                          \
    " \"model\": {\"type\": \"sph\", \"spacing\": " #spacing ", \"sound_speed\": 34.31,"                     \
    "           \"artificial_viscosity\": 0.01},"                                                            \
    " \"particles\": [{\"shape\": {\"type\": \"box\", \"min\": [0, 0, 0], \"max\": [0.4, 0.67, 0.3]}}],"     \
    " \"solids\": [{\"shape\": {\"type\": \"tank\", \"min\": [0, 0, 0], \"max\": [1.6, 0.67, 0.6]}}],"       \
    " \"time\": {\"end\": " #end "}}"

/* The radius gives each boid about 30 neighbors. */
#define BOIDS(count, radius, separation_radius)                                                              \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [1, 1, 1]},"                                                 \
    " \"model\": {\"type\": \"boids\", \"radius\": " #radius ", \"separation_radius\": " #separation_radius  \
    ",          \"separation\": 10, \"min_speed\": 0.5, \"max_speed\": 1},"                                  \
    " \"particles\": [{\"count\": " #count ", \"speed\": 0.75}],"                                            \
    " \"time\": {\"steps\": 200, \"dt\": 0.0005}}"

/* A dam break against a box (Kleefsman et al. 2005), at the settings of DualSPHysics' published time. */
#define SPHERIC_2                                                                                            \
    "{\"domain\": {\"min\": [-0.2, -0.2, -0.1], \"max\": [3.42, 1.2, 3]},"                                   \
    " \"model\": {\"type\": \"sph\", \"spacing\": 0.01, \"smoothing\": 2, \"sound_speed\": 46},"             \
    " \"particles\": [{\"shape\": {\"type\": \"box\", \"min\": [1.992, 0, 0], \"max\": [3.22, 1, 0.55]}}],"  \
    " \"solids\": [{\"shape\": {\"type\": \"tank\", \"min\": [0, 0, 0], \"max\": [3.22, 1, 1]}},"            \
    " {\"shape\": {\"type\": \"box\", \"min\": [0.6635, 0.2985, 0], \"max\": [0.8245, 0.7015, 0.161]}}],"    \
    " \"time\": {\"end\": 4}}"

const Case bench_cases[] = {
    {"dam_break_80k", DAM_BREAK(0.01, 0.05), RUNS_ANYWHERE},
    {"dam_break_1m", DAM_BREAK(0.0043, 1.0), RUNS_ON_A_GPU},
    {"dam_break_8m", DAM_BREAK(0.00215, 0.0056), RUNS_ON_A_GPU},
    {"dam_break_200m", DAM_BREAK(0.000737, 0.0005), RUNS_IF_NAMED},
    {"spheric_2", SPHERIC_2, RUNS_IF_NAMED},
    {"boids_10k", BOIDS(10000, 0.08947, 0.017894), RUNS_ON_A_GPU},
    {"boids_100k", BOIDS(100000, 0.04153, 0.008306), RUNS_ANYWHERE},
    {"boids_1m", BOIDS(1000000, 0.019276, 0.003855), RUNS_ON_A_GPU},
    {"boids_16m", BOIDS(16000000, 0.00765, 0.00153), RUNS_ON_A_GPU},
    {"boids_400m", BOIDS(400000000, 0.002616, 0.000523), RUNS_IF_NAMED},
    {0},
};
