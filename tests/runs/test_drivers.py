"""What nbsim meets around it: OpenCL drivers, launchers, memory limits and others' HDF5 files."""

import subprocess

import h5py
import numpy as np
import pytest
from harness import COMMAND, ROOT, drifters, example

PRELOAD = {"LD_PRELOAD": str(COMMAND.parent / "tests" / "libfaults.so")}
POINTS = np.array([[1.0, 1, 0], [1.5, 1, 0], [3, 3, 0]])
THREE = drifters(POINTS[:, :2], [0, 0], [4, 4], steps=1)

# ---- The self-check

# The loops, and what the driver makes of a piece of their code.
MISCOMPILED = {
    "lost hits": ("scalar", "hits += popcount(mask);", "hits += (mask != 0U)  ;"),
    "wrong lists": ("vector", "heads[i - k].x += block;", "heads[i - k].x  = block;"),
    "no distances": ("vector", "DOT(offset, offset) < 1.0f;", "DOT(offset, offset) < 0.0f;"),
}


def unknown_driver(nbsim, version="99.1", fault=None):
    env = PRELOAD | {"FAULT_DRIVER": version, "XDG_CACHE_HOME": str(nbsim.folder / "cache")}
    # The driver's own cache of kernels would move with nbsim's.
    env["POCL_CACHE_DIR"] = str(COMMAND.parent / "tests" / "pocl")
    names = ("NBSIM_LOOPS", "FAULT_CODE", "FAULT_MISCODE")
    return env | (dict(zip(names, MISCOMPILED[fault], strict=True)) if fault else {})


@pytest.mark.parametrize("fault", MISCOMPILED)
def test_a_driver_that_miscompiles_the_search_is_refused(nbsim, fault):
    env = unknown_driver(nbsim, fault=fault)
    refused = nbsim.run(THREE, env=env, code=3)
    assert "failed the self-check" in refused.err
    assert "99.1" in refused.err
    assert not refused.files
    np.savetxt(nbsim.folder / "points.csv", POINTS, delimiter=",")
    assert (
        "self-check"
        in nbsim("neighbors", "points.csv", "--radius", 1, "--output", "n.csv", env=env, code=3).err
    )
    assert "self-check" in nbsim.run(THREE | {"sweep": {"seed": [1, 2]}}, env=env, code=3).err


@pytest.mark.quick_cases("vector")
def test_a_sound_driver_passes_once_and_the_check_leaves_no_trace(nbsim, loops):
    known, checked = nbsim.run(THREE, loops=loops), nbsim.run(THREE, loops=loops, env=unknown_driver(nbsim))
    assert checked.same_bytes_as(known)
    assert checked.summary["device_bytes"] == known.summary["device_bytes"]

    # This fault is in kernels that decide no result, so only a check can see it.
    def with_fault(version, code):
        nbsim.run(THREE, loops=loops, env=unknown_driver(nbsim, version, "no distances"), code=code)

    with_fault("99.1", 0)
    with_fault("99.2", 3)


def test_a_pass_that_cannot_be_remembered_does_no_harm(nbsim):
    (nbsim.folder / "cache").touch()
    assert nbsim.run(THREE, env=unknown_driver(nbsim)).last.neighbors.tolist() == [1, 1, 0]


# ---- Launchers


@pytest.mark.quick
@pytest.mark.parametrize(
    "launched",
    [{"SLURM_STEP_NUM_TASKS": "4"}, {"PMI_SIZE": "4", "PMI_RANK": "0"}],
    ids=["srun", "another MPI"],
)
def test_processes_that_cannot_be_joined_do_not_each_run_alone(nbsim, launched):
    refused = nbsim.run(THREE, env=launched, code=3)
    assert "srun --mpi=pmix" in refused.err
    assert not refused.folder.exists()
    nbsim.run(THREE, env=launched | {"NBSIM_MPI": "off"})


def test_one_task_of_a_larger_job_runs_alone(nbsim):
    nbsim.run(THREE, env={"SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "1"})
    nbsim.run(THREE, env={"SLURM_STEP_NUM_TASKS": "4", "OMPI_COMM_WORLD_SIZE": "1"})


def test_an_mpi_without_threads_is_refused(nbsim):
    prefix = ["env", f"LD_PRELOAD={PRELOAD['LD_PRELOAD']}", "FAULT_THREADS=0"]
    assert "MPI_THREAD_FUNNELED" in nbsim.run(THREE, ranks=2, prefix=prefix, code=3).err


# ---- Memory

LIMIT = str(256 << 20)
CGROUPS = {
    "a Slurm job": ("0::/job/step/task", {"job/memory.max": LIMIT, "job/step/task/memory.max": "max"}),
    "a container": ("0::/", {"memory.max": LIMIT}),
    "version 1": ("5:cpu:/\n4:memory:/docker/a1\n0::/", {"memory/memory.limit_in_bytes": LIMIT}),
}


@pytest.mark.quick
@pytest.mark.parametrize("kind", CGROUPS)
def test_the_memory_check_knows_the_job_s_limit(nbsim, kind):
    groups, limits = CGROUPS[kind]
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in files.items():
        (nbsim.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (nbsim.folder / name).write_text(text + "\n")
    check, env = ["check", nbsim.write(example("flock_2d"))], PRELOAD | {"FAULT_CGROUPS": str(nbsim.folder)}
    nbsim(*check, env=env)
    refused = nbsim(*check, "--set", "particles.0.count=3000000", env=env, code=3)
    assert f"({LIMIT} bytes) for this job" in refused.err


# ---- HDF5


def test_no_object_has_a_time(nbsim):
    """Checkpoints have the format in which any HDF5 would stamp groups."""
    folder = nbsim.run(THREE).folder
    for name in ("checkpoint.hdf", "particles_000001.hdf"):
        with h5py.File(folder / name) as file:
            paths = ["/"]
            file.visit(paths.append)
            assert {h5py.h5o.get_info(file[path].id).ctime for path in paths} == {0}


def start_from(nbsim, path, code=0):
    return nbsim.run(THREE | {"particles": [{"file": str(path)}]}, code=code)


def write_snapshot(path, velocity=None, **options):
    with h5py.File(path, "w", **options) as file:
        file["particles/position"] = POINTS
        file.create_dataset("particles/velocity", data=POINTS / 8, **velocity or {})
    return path


@pytest.mark.quick
@pytest.mark.parametrize("size", [512, 4096])
def test_a_file_with_a_user_block_is_read(nbsim, size):
    first = start_from(nbsim, write_snapshot(nbsim.folder / "a.hdf", userblock_size=size)).first
    assert first.velocity.tolist() == (POINTS[:, :2] / 8).tolist()


@pytest.mark.quick
def test_a_missing_filter_is_named(nbsim):
    path = nbsim.folder / "a.hdf"
    with h5py.File(path, "w") as file:
        file.create_dataset("particles/position", data=np.ones((1000, 3)), compression="lzf")
    assert "the filter 'lzf'" in start_from(nbsim, path, 2).err


def test_a_newer_format_is_named(nbsim):
    """By a superblock that is newer than any so far."""
    path = write_snapshot(nbsim.folder / "a.hdf")
    content = path.read_bytes()
    path.write_bytes(content[:8] + b"\x09" + content[9:])
    assert "newer format" in start_from(nbsim, path, 2).err
    path.write_bytes(content[: len(content) // 2])
    assert "damaged or cut short" in start_from(nbsim, path, 2).err


def test_an_array_in_the_newest_format_is_read_or_named_but_not_dropped(nbsim):
    path = write_snapshot(nbsim.folder / "a.hdf", {"compression": "gzip"}, libver="latest")
    command = [COMMAND, "run", nbsim.write(THREE | {"particles": [{"file": str(path)}]}), "--output", "out"]
    done = subprocess.run(command, cwd=nbsim.folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        assert "newer format" in done.stderr
    else:
        with h5py.File(nbsim.folder / "out/particles_000000.hdf") as file:
            assert np.array_equal(file["particles/velocity"], POINTS / 8)


def test_an_array_that_cannot_be_opened_is_not_taken_to_be_absent(nbsim):
    path = nbsim.folder / "a.hdf"
    with h5py.File(path, "w") as file:
        file["particles/position"] = POINTS
        file["particles/velocity"] = h5py.ExternalLink("moved.hdf", "velocity")
    assert "cannot open /particles/velocity" in start_from(nbsim, path, 2).err


def test_a_file_that_another_program_is_writing_is_named(nbsim):
    with h5py.File(write_snapshot(nbsim.folder / "a.hdf", libver="v110"), "r+", libver="v110"):
        assert "a program has it open" in start_from(nbsim, nbsim.folder / "a.hdf", 2).err


HOST = """
#include <hdf5.h>
#include <nbsim.h>
#include <stdio.h>

int main(int count, char **words) {
    for (int writes = 0; writes < 2; writes++) {
        hid_t file = H5Fopen(words[1], writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, H5P_DEFAULT);
        NbCloud cloud;
        NbError error;
        if (file < 0 || nbsim_cloud_read(words[1], &cloud, &error) != NB_OK) return puts(error.message);
        printf("%zu ", cloud.count);
        if (H5Fclose(file) < 0) return 1;
    }
}
"""


def test_a_file_that_the_host_program_has_open_is_read(nbsim):
    (nbsim.folder / "host.c").write_text(HOST)
    write_snapshot(nbsim.folder / "a.hdf")
    library = COMMAND.parent / "src"
    script = f"""cc host.c -I{ROOT}/src/api -L{library} -Wl,-rpath,{library} -lnbsim \
        $(pkg-config --cflags --libs hdf5) && ./a.out a.hdf"""
    assert subprocess.check_output(script, shell=True, cwd=nbsim.folder, text=True) == "3 3 "
