"""Every kernel's arguments fit the 1,024 bytes that OpenCL guarantees."""

import subprocess

import pytest
from harness import box, example
from test_combinations import OTHERS, PHYSICS, flume
from test_harbor import harbor
from test_populations import colony
from test_rules import gossip

# Lays each launch's arguments out as a driver would, and prints where the last one ends.
SPY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int clSetKernelArg(void *kernel, unsigned index, size_t size, const void *value) {
    static size_t end, most;
    size_t alignment = size % 8 ? 4 : 8;
    end = index ? (end + alignment - 1) / alignment * alignment + size : size;
    if (end > most) fprintf(stderr, "\nargument bytes %zu\n", most = end);
    return ((int (*)())dlsym(RTLD_NEXT, "clSetKernelArg"))(kernel, index, size, value);
}
"""


def fullest_rule(nbsim):
    scenario = gossip(nbsim)
    scenario["model"]["parameters"] |= {f"p{k}": k for k in range(38)}
    scenario["probes"].append({"name": "msd", "type": "msd"})
    return scenario


def fullest_colony(nbsim):
    scenario = colony(nbsim, 3)
    scenario["model"]["parameters"] |= {f"p{k}": k for k in range(37)}
    scenario["probes"].append({"name": "msd", "type": "msd"})
    scenario["model"]["nearest"] = 5
    return scenario | {"solids": [{"shape": box([1, 1, 1], [2, 2, 2])}]}


def busiest_water(_):
    scenario = example("weir") | {"time": {"steps": 1}, "output": {}}
    scenario["forces"] = [{"type": "push", "at": [0.1, 0.05], "radius": 0.1, "strength": 1}]
    scenario["particles"][0] |= {"temperature": 30, "viscosity": 1e-3, "density": 900}
    return scenario


def every_physics(_):
    scenario = flume(PHYSICS + OTHERS, 3, 1e-4)
    scenario["forces"] = [{"type": "push", "at": [0.1, 0.03, 0.05], "radius": 0.1, "strength": 1}]
    scenario["solids"] += [
        {
            "shape": {
                "type": "cylinder",
                "from": [0.33, 0.03, 0.13],
                "to": [0.33, 0.03, 0.17],
                "radius": 0.015,
            },
            "manning": 0.02,
        }
    ]
    scenario["probes"] += [{"name": "flow", "type": "flow", "min": [0.2, 0, 0], "max": [0.2, 1, 1]}]
    scenario["particles"] += [{"positions": [], "density": 900 + k, "shear_modulus": 1e3} for k in range(4)]
    scenario["particles"].insert(0, {"positions": [[0.2, 0.03, 0.15]], "density": 800, "shear_modulus": 1e3})
    return scenario


@pytest.mark.quick_cases("busiest_water")
@pytest.mark.parametrize(
    "make",
    [
        fullest_rule,
        fullest_colony,
        busiest_water,
        every_physics,
        lambda nbsim: harbor(nbsim, 2, 0.001),
        lambda nbsim: fullest_rule(nbsim) | {"sweep": {"seed": [1, 2]}},
    ],
)
def test_arguments_fit_any_device(nbsim, make):
    spy = nbsim.folder / "spy.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", spy], input=SPY, text=True, check=True)
    lines = nbsim.run(make(nbsim), env={"LD_PRELOAD": str(spy)}).err.splitlines()
    most = max(int(line.split()[-1]) for line in lines if line.startswith("argument bytes"))
    assert 500 < most <= 1024, most
