/* The scenarios of nbsim bench. */
#include "cli/bench.h"

#define JSON(...) #__VA_ARGS__

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments become JSON text
#define DAM_BREAK(spacing, end) JSON({                                                                       \
    "domain": {"min": [0, 0, 0], "max": [1.6, 0.67, 1.5]},                                                   \
    "model": {"type": "sph", "spacing": spacing, "sound_speed": 34.31, "artificial_viscosity": 0.01},        \
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [0.4, 0.67, 0.3]}}],                    \
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [1.6, 0.67, 0.6]}}],                      \
    "time": {"end": end}})
// NOLINTEND(bugprone-macro-parentheses)

/* The radius gives each boid about 30 neighbors. The last arguments are more keys of the model. */
#define BOIDS(count, steps, radius, ...) JSON({                                                              \
    "domain": {"min": [0, 0, 0], "max": [1, 1, 1]},                                                          \
    "model": {"type": "boids", "radius": radius, "separation": 10, "min_speed": 0.5, "max_speed": 1,         \
              __VA_ARGS__},                                                                                  \
    "particles": [{"count": count, "speed": 0.75}],                                                          \
    "time": {"steps": steps, "dt": 0.0005}})

/* A dam break against a box (Kleefsman et al. 2005), at the settings of DualSPHysics' published time. */
static const char spheric_2[] = JSON({
    "domain": {"min": [-0.2, -0.2, -0.1], "max": [3.42, 1.2, 3]},
    "model": {"type": "sph", "spacing": 0.01, "smoothing": 2, "sound_speed": 46},
    "particles": [{"shape": {"type": "box", "min": [1.992, 0, 0], "max": [3.22, 1, 0.55]}}],
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [3.22, 1, 1]}},
               {"shape": {"type": "box", "min": [0.6635, 0.2985, 0], "max": [0.8245, 0.7015, 0.161]}}],
    "time": {"end": 4}});

static const char plain_tank[] = JSON({
    "domain": {"min": [0, 0, 0], "max": [4, 1, 1]},
    "model": {"type": "sph", "spacing": 0.0125},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [4, 1, 0.5]}, "velocity": [0.2, 0, 0]}],
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [4, 1, 0.8]}}],
    "time": {"end": 0.4}});

static const char flume_2d[] = JSON({
    "domain": {"min": [-0.2, 0], "max": [9.5, 0.7]},
    "model": {"type": "sph", "spacing": 0.008},
    "particles": [{"shape": {"type": "box", "min": [0, 0], "max": [9.5, 0.4]}}],
    "solids": [{"shape": {"type": "tank", "min": [-0.2, 0], "max": [9.5, 0.6]}},
               {"shape": {"type": "box", "min": [-0.064, 0], "max": [0, 0.6]},
                "motion": {"type": "piston", "height": 0.08, "period": 1.2}},
               {"name": "float", "shape": {"type": "box", "min": [3, 0.36], "max": [3.24, 0.44]},
                "free": true, "density": 500}],
    "forces": [{"type": "damping", "from": [6.6, 0], "to": [9.5, 0]}],
    "probes": [{"name": "near", "type": "level", "at": [1.94]},
               {"name": "float", "type": "pose", "solid": "float"}],
    "time": {"end": 5}});

static const char wave_basin[] = JSON({
    "domain": {"min": [-0.3, 0, 0], "max": [4, 1, 1]},
    "model": {"type": "sph", "spacing": 0.0125},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [4, 1, 0.5]}}],
    "solids": [{"shape": {"type": "tank", "min": [-0.3, 0, 0], "max": [4, 1, 0.8]}},
               {"shape": {"type": "box", "min": [-0.06, 0, 0], "max": [0, 1, 0.8]},
                "motion": {"type": "piston", "height": 0.1, "period": 1.0, "ramp": 0.5}},
               {"name": "float", "shape": {"type": "box", "min": [1.2, 0.35, 0.42], "max": [1.5, 0.65, 0.58]},
                "free": true, "density": 500}],
    "springs": [{"name": "line", "solid": "float", "at": [1.35, 0.5, 0.42], "to": [1.35, 0.5, 0],
                 "stiffness": 200, "slack": true}],
    "forces": [{"type": "damping", "from": [2.4, 0, 0], "to": [4, 0, 0]}],
    "probes": [{"name": "gauge", "type": "level", "at": [0.8, 0.5]},
               {"name": "float", "type": "pose", "solid": "float"},
               {"name": "line", "type": "tension", "spring": "line"}],
    "time": {"end": 1.5}});

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments become JSON text
#define CHAIN(name, x, y, anchor_x, anchor_y) JSON({                                                         \
    "name": name, "solid": "float", "at": [x, y, 0.42], "to": [anchor_x, anchor_y, 0], "length": 0.95,       \
    "mass_per_length": 0.15, "diameter": 0.005, "axial_stiffness": 1e6})
// NOLINTEND(bugprone-macro-parentheses)

/* The same, with a paddle that absorbs, and the float on four steel chains. */
static const char moored_basin[] = JSON({
    "domain": {"min": [-0.3, 0, 0], "max": [4, 1, 1]},
    "model": {"type": "sph", "spacing": 0.0125},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [4, 1, 0.5]}}],
    "solids": [{"shape": {"type": "tank", "min": [-0.3, 0, 0], "max": [4, 1, 0.8]}},
               {"shape": {"type": "box", "min": [-0.06, 0, 0], "max": [0, 1, 0.8]},
                "motion": {"type": "piston", "height": 0.1, "period": 1.0, "ramp": 0.5, "absorb": true}},
               {"name": "float", "shape": {"type": "box", "min": [1.2, 0.35, 0.42], "max": [1.5, 0.65, 0.58]},
                "free": true, "density": 500}],
    "lines": [) CHAIN("line", 1.2, 0.35, 0.5, 0.05) "," CHAIN("left", 1.2, 0.65, 0.5, 0.95) ","
    CHAIN("lee", 1.5, 0.35, 2.2, 0.05) "," CHAIN("lee_left", 1.5, 0.65, 2.2, 0.95) JSON(],
    "forces": [{"type": "damping", "from": [2.4, 0, 0], "to": [4, 0, 0]}],
    "probes": [{"name": "gauge", "type": "level", "at": [0.8, 0.5]},
               {"name": "float", "type": "pose", "solid": "float"},
               {"name": "line", "type": "tension", "line": "line"}],
    "time": {"end": 1.5}});

static const char river_pier[] = JSON({
    "domain": {"min": [0, 0, 0], "max": [4, 1, 1]},
    "model": {"type": "sph", "spacing": 0.0125},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [4, 1, 0.5]}, "velocity": [0.8, 0, 0]}],
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [4, 1, 0.8]}, "drag": 0.003},
               {"name": "pier",
                "shape": {"type": "cylinder", "radius": 0.1, "from": [1.3, 0.5, 0], "to": [1.3, 0.5, 0.8]}}],
    "openings": [{"type": "inlet", "min": [0, 0, 0], "max": [0, 1, 0.5], "velocity": [0.8, 0, 0]},
                 {"type": "outlet", "min": [4, 0, 0], "max": [4, 1, 0.8], "level": 0.5}],
    "probes": [{"name": "drag", "type": "force", "solid": "pier"}],
    "time": {"end": 0.6}});

static const char sloshing_tank[] = JSON({
    "domain": {"min": [-1.3, -0.6, -0.3], "max": [1.3, 0.6, 1.6]},
    "model": {"type": "sph", "spacing": 0.009},
    "particles": [{"shape": {"type": "box", "min": [-1, -0.5, 0], "max": [1, 0.5, 0.36]}}],
    "solids": [{"name": "tank",
                "shape": {"type": "tank", "min": [-1, -0.5, 0], "max": [1, 0.5, 1.2], "lid": true},
                "motion": {"type": "oscillating", "angle": [0, 6, 0], "period": 2.2, "center": [0, 0, 0]}},
               {"shape": {"type": "box", "min": [-0.02, -0.5, 0], "max": [0.02, 0.5, 0.15]},
                "motion": {"type": "oscillating", "angle": [0, 6, 0], "period": 2.2, "center": [0, 0, 0]}}],
    "probes": [{"name": "sensor", "type": "pressure", "at": [-1, 0, 0.3], "solid": "tank"},
               {"name": "roll", "type": "torque", "solid": "tank"}],
    "time": {"end": 1}});

#define BLOCK(x0, x1, y0, y1)                                                                                \
    JSON(, {"shape": {"type": "box", "min": [x0, y0, 0], "max": [x1, y1, 0.08]}, "free": true, "density": 600})
#define ROW(x0, x1)                                                                                          \
    BLOCK(x0, x1, 0.1, 0.18) BLOCK(x0, x1, 0.23, 0.31) BLOCK(x0, x1, 0.36, 0.44) BLOCK(x0, x1, 0.49, 0.57)   \
    BLOCK(x0, x1, 0.62, 0.7) BLOCK(x0, x1, 0.75, 0.83) BLOCK(x0, x1, 0.88, 0.96) BLOCK(x0, x1, 1.01, 1.09)

static const char debris[] = JSON({
    "domain": {"min": [0, 0, 0], "max": [4, 1.2, 1.6]},
    "model": {"type": "sph", "spacing": 0.01},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [1.4, 1.2, 0.6]}}],
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [4, 1.2, 1.2]}})
    ROW(1.6, 1.68) ROW(1.73, 1.81) ROW(1.86, 1.94) ROW(1.99, 2.07) ROW(2.12, 2.2) ROW(2.25, 2.33)
    ROW(2.38, 2.46) ROW(2.51, 2.59) ROW(2.64, 2.72) ROW(2.77, 2.85) ROW(2.9, 2.98) ROW(3.03, 3.11)
    JSON(], "time": {"end": 0.4}});

/* A dam break against a barrier. The arguments are more keys, and more groups, each after a comma. */
#define BARRIER(model, water, groups, barrier)                                                               \
    JSON({"domain": {"min": [0, 0, 0], "max": [1, 0.6, 0.5]}, "time": {"end": 0.3},                          \
          "model": {"type": "sph", "spacing": 0.006) model JSON(},                                           \
          "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [0.42, 0.6, 0.3]}) water "}" groups \
    JSON(], "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [1, 0.6, 0.48], "lid": true}},    \
                       {"shape": {"type": "box", "min": [0.6, 0.15, 0], "max": [0.624, 0.45, 0.18]}) barrier "}]}"
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments become JSON text
#define ELASTIC(modulus, ratio, density)                                                                     \
    JSON(, "density": density, "elastic": {"youngs_modulus": modulus, "poisson_ratio": ratio,                \
           "clamp": [{"type": "box", "min": [0, 0, -1], "max": [1, 1, 0]}]})
// NOLINTEND(bugprone-macro-parentheses)
#define MUD JSON(, "rheology": {"type": "herschel_bulkley", "yield_stress": 100, "consistency": 5, "index": 0.5})
#define AIR JSON(, {"shape": {"type": "box", "min": [0, 0, 0], "max": [1, 0.6, 0.48]}, "density": 1.2})

static const char vicsek_1m[] = JSON({
    "domain": {"min": [0, 0], "max": [724, 724], "boundary": "periodic"},
    "model": {"type": "vicsek", "radius": 1, "speed": 0.5, "noise": 2},
    "particles": [{"count": 1048576}],
    "probes": [{"name": "order", "type": "polarization"}],
    "time": {"steps": 5000, "dt": 1}});

const Case bench_cases[] = {
    {"dam_break_80k", DAM_BREAK(0.01, 0.05), RUNS_ANYWHERE},
    {"dam_break_1m", DAM_BREAK(0.0043, 1.0), RUNS_ON_A_GPU},
    {"dam_break_8m", DAM_BREAK(0.00215, 0.0056), RUNS_ON_A_GPU},
    {"dam_break_200m", DAM_BREAK(0.000737, 0.0005), RUNS_IF_NAMED},
    {"spheric_2", spheric_2, RUNS_IF_NAMED},
    {"plain_tank", plain_tank, RUNS_ON_A_GPU},
    {"flume_2d", flume_2d, RUNS_ON_A_GPU},
    {"wave_basin", wave_basin, RUNS_ON_A_GPU},
    {"moored_basin", moored_basin, RUNS_ON_A_GPU},
    {"river_pier", river_pier, RUNS_ON_A_GPU},
    {"sloshing_tank", sloshing_tank, RUNS_ON_A_GPU},
    {"debris", debris, RUNS_ON_A_GPU},
    {"barrier", BARRIER("", "", "", ""), RUNS_IF_NAMED},
    {"barrier_rubber", BARRIER("", "", "", ELASTIC(3e6, 0.45, 1100)), RUNS_IF_NAMED},
    {"barrier_steel", BARRIER("", "", "", ELASTIC(2e11, 0.3, 7800)), RUNS_IF_NAMED},
    {"barrier_mud", BARRIER("", MUD, "", ""), RUNS_IF_NAMED},
    {"barrier_syrup", BARRIER("", JSON(, "viscosity": 0.1), "", ""), RUNS_IF_NAMED},
    {"barrier_tension", BARRIER(JSON(, "surface_tension": 0.073), "", "", ""), RUNS_IF_NAMED},
    {"barrier_air", BARRIER("", "", AIR, ""), RUNS_IF_NAMED},
    {"boids_10k", BOIDS(10000, 200, 0.08947, "separation_radius": 0.017894), RUNS_ON_A_GPU},
    {"boids_100k", BOIDS(100000, 200, 0.04153, "separation_radius": 0.008306), RUNS_ANYWHERE},
    {"boids_1m", BOIDS(1000000, 200, 0.019276, "separation_radius": 0.003855), RUNS_ON_A_GPU},
    {"boids_16m", BOIDS(16000000, 200, 0.00765, "separation_radius": 0.00153), RUNS_ON_A_GPU},
    {"boids_400m", BOIDS(400000000, 200, 0.002616, "separation_radius": 0.000523), RUNS_IF_NAMED},
    {"boids_clumped", BOIDS(1000000, 4000, 0.019276, "separation_radius": 0.003855), RUNS_ON_A_GPU},
    {"starlings_1m", BOIDS(1000000, 200, 0.019276, "separation_radius": 0.003855, "nearest": 7), RUNS_ON_A_GPU},
    {"vicsek_1m", vicsek_1m, RUNS_ON_A_GPU},
    {0},
};
// clang-format on
