"""Triton's launches on the fake driver. Triton's own launcher, built with gcc, is the reference."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("triton")

CASES = [
    "scalars",
    "tuples",
    "grids",
    "host_descriptors",
    "padded_descriptor",
    "device_descriptors",
    "clusters",
    "cooperative",
    "dependent",
]
COOPERATIVE, CLUSTER, CLUSTER_POLICY, DEPENDENT = 2, 4, 5, 6


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake-gpu")
    driver = Path(os.environ["PTXKIT_PREFIX"], "lib/libfake-driver-13000.so")
    (folder / "libcuda.so.1").symlink_to(driver)

    def run(side, *arguments, **variables):
        no_compiler = {"PATH": "", "CC": "no-c-compiler"} if side == "ptxkit" else {}
        environment = os.environ | no_compiler | variables
        environment["TRITON_CACHE_DIR"] = str(folder / side)
        environment["TRITON_LIBCUDA_PATH"] = environment["LD_LIBRARY_PATH"] = str(folder)
        script = Path(__file__).with_name("fake_gpu_host.py")
        command = [sys.executable, "-Werror::RuntimeWarning", script, side, *arguments]
        return json.loads(subprocess.check_output(command, env=environment))

    return run


@pytest.fixture(scope="module")
def launches(host):
    return {side: host(side, "run_cases", *CASES) for side in ("stock", "ptxkit")}


@pytest.mark.parametrize("name", CASES)
def test_the_driver_sees_what_it_sees_from_tritons_launcher(launches, name):
    expected = launches["stock"][name]
    # ptxkit sets that one on the function.
    for launch in expected:
        launch["attributes"] = [key for key in launch["attributes"] if key != CLUSTER_POLICY]
    assert expected
    assert launches["ptxkit"][name] == expected


def test_arguments_and_attributes(launches):
    seen = {name: found[0] for name, found in launches["ptxkit"].items()}
    brain = struct.pack("<f", 0.3)[2:]
    scalars = struct.pack(
        "<?qQfbHe2sdQQ", True, -(2**40), 2**63 + 8, 0.1, 7, 60000, 0.1, brain, 0.1, 0, 0
    )
    assert "".join(seen["scalars"]["arguments"][1:]) == scalars.hex()
    assert (seen["grids"]["grid"], seen["grids"]["block"]) == ([2, 3, 4], [64, 1, 1])
    assert (seen["clusters"]["grid"], seen["clusters"]["attributes"]) == ([8, 1, 1], [CLUSTER])
    assert seen["cooperative"]["attributes"] == [COOPERATIVE]
    assert seen["dependent"]["attributes"] == [DEPENDENT]
    assert int(seen["device_descriptors"]["arguments"][-2], 16) != 0


def test_descriptors_on_a_gpu_without_tma(host):
    stock, ours = (
        host(side, "run_cases", "padded_descriptor", FAKE_MAJOR="8") for side in ("stock", "ptxkit")
    )
    assert ours == stock
    assert not any(ours["padded_descriptor"][0]["tensor_map"])


def test_utilities_answer_as_tritons_do(host):
    answers = host("ptxkit", "utilities")
    assert answers == host("stock", "utilities")
    assert (answers["limit"], answers["clusters"]) == (12345, 33)


def test_bad_arguments(host):
    raised = host("ptxkit", "errors")
    assert raised["host tensor"].startswith("ValueError: Pointer argument 1 of 'add_pairs' cannot")
    assert raised["no tensor"].startswith("TypeError: argument 1 of 'add_pairs' is a str")
    assert raised["float for int"].startswith("TypeError")
    assert raised["large int"].startswith("OverflowError: argument 6 of 'add_pairs' is 4294967296")
    assert "do not match the signature" in raised["too few"]
    assert "do not match the signature" in raised["long tuple"]
    assert raised["large grid"].startswith("RuntimeError")
    assert "1x65536x1" in raised["large grid"]


def test_a_launch_calls_the_hooks_that_are_set_at_the_time(host):
    assert host("ptxkit", "hooks") == [["chain", "scale"], ["function", "scale"]]


def test_kernels_outlive_a_switch(host):
    by_ptxkit, seen = zip(*host("stock", "switching"), strict=True)
    assert by_ptxkit == (True, True, False, True, False, True)
    assert all(launch == seen[0] for launch in seen)


def test_the_autotuner_skips_what_does_not_fit(host):
    assert host("ptxkit", "autotuning") == 8
