"""Runs numba-cuda's own tests with ptxkit, and those that fail again with libNVVM. Needs a GPU.

This file is also the plugin that it gives pytest.
"""

import argparse
import collections
import json
import os
import signal
import subprocess
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

#: After one of these, every later call in the process fails too.
FAULTS = ("ILLEGAL_ADDRESS", "ILLEGAL_INSTRUCTION", "LAUNCH_FAILED", "MISALIGNED_ADDRESS")
#: By import name.
PACKAGES = {name: name for name in ("cffi", "filecheck", "ml_dtypes")} | {"xdist": "pytest-xdist"}
LOG_VARIABLE = "PTXKIT_NUMBA_SUITE_LOG"
Results = dict[str, tuple[str, str]]


def read_results(log: Path) -> Results:
    results: Results = {}
    # The last line may be half written.
    for test, outcome, message, _ in map(json.loads, log.read_text().split("\n")[:-1]):
        # Each subtest has a report of its own, before that of its test.
        if results.get(test, ("",))[0] != "failed":
            results[test] = outcome, message
    return results


def record(report: Any, message: str) -> None:
    """Writes each outcome at once, so that a run which is cut short can go on later."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        entry = [report.nodeid, report.outcome, message, round(getattr(report, "duration", 0), 2)]
        with open(os.environ[LOG_VARIABLE], "a") as file:
            print(json.dumps(entry), file=file)


def pytest_configure() -> None:
    from ptxkit.integrations import numba

    assert numba.enable() == (os.environ["PTXKIT_NUMBA"] == "1")


class Module(pytest.Module):
    """Has its true name, by which the processes that a test spawns import it."""

    def _getobj(self) -> ModuleType:
        return import_module(module_name(str(self.path.relative_to(suite_folder()))))


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Module:
    return Module.from_parent(parent, path=module_path)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    done = read_results(Path(os.environ[LOG_VARIABLE]))
    items[:] = [item for item in items if item.nodeid not in done]


def pytest_runtest_logreport(report: Any) -> None:
    is_subtest = hasattr(report, "context")
    if report.failed or (not is_subtest and (report.when == "call" or report.skipped)):
        crash = getattr(report.longrepr, "reprcrash", None)
        record(report, crash.message if crash else report.longreprtext[-500:])


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        record(report, report.longreprtext.splitlines()[-1])


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request: Any) -> None:
    """Numba's tests ask for this from a conftest.py that its wheel leaves out."""
    request.cls._dump_failed_filechecks = False


def suite_folder() -> Path:
    spec = find_spec("numba_cuda")
    assert spec and spec.origin, "install numba-cuda"
    return Path(spec.origin).parent / "numba/cuda/tests"


def module_name(test: str) -> str:
    return f"numba.cuda.tests.{test.replace('.py', '', 1).replace('/', '.')}"


def has_faulted(log: Path) -> bool:
    messages = (text for outcome, text in read_results(log).values() if outcome == "failed")
    return any(name in message for message in messages for name in FAULTS)


def run(tests: list[str], log: Path, with_ptxkit: bool, jobs: int, seconds: float) -> bool:
    """Adds to `log` the tests that it lacks, and says whether pytest got to the end."""
    log.touch()
    if not tests:
        return True
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"PTXKIT_NUMBA": str(int(with_ptxkit)), "PYTHONPATH": os.pathsep.join(paths)}
    command = [sys.executable, "-m", "pytest", "-pnumba_suite", f"-n{min(jobs, len(tests))}"]
    command += ["--dist=worksteal", "--pyargs", "--import-mode=importlib", "-c", os.devnull]
    command += [f"--rootdir={suite_folder()}", "--continue-on-collection-errors"]
    command += ["-pno:cacheprovider", "-pno:benchmark", "--assert=plain", "--tb=line"]
    command += map(module_name, tests)
    deadline = time.monotonic() + seconds
    with subprocess.Popen(
        command,
        env=os.environ | variables | {LOG_VARIABLE: str(log)},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            while process.poll() is None and time.monotonic() < deadline and not has_faulted(log):
                time.sleep(0.5)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if has_faulted(log):
        sys.exit(f"A test made the GPU fault; see {log}")
    ends = pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED
    return process.returncode in ends


def reaches_child_processes() -> bool:
    code = "import numba.cuda, ptxkit.integrations.numba as ours; assert ours.is_enabled()"
    variables = os.environ | {"PTXKIT_NUMBA": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=variables, capture_output=True, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="such as cudapy/test_math.py; by default, all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="for each back end")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("build/numba-suite"),
        help="a test whose outcome is in this folder is not run again (default: %(default)s)",
    )
    options = parser.parse_args()
    # Without them most files fail with both back ends, which would pass for agreement.
    if missing := [package for name, package in PACKAGES.items() if not find_spec(name)]:
        parser.error(f"Numba's tests need more packages: pip install {' '.join(missing)}")
    # Some tests start a Python of their own, which would take libNVVM and miss their cache.
    if not reaches_child_processes():
        parser.error("PTXKIT_NUMBA=1 does not turn ptxkit on: install ptxkit with pip")
    root = suite_folder()
    # That one asks for more managed memory than the GPU has, which can hang it.
    paths = (path for path in root.glob("*/test_*.py") if path.name != "test_managed_alloc.py")
    files = options.files or sorted(str(path.relative_to(root)) for path in paths)
    options.results.mkdir(parents=True, exist_ok=True)
    logs = [options.results.resolve() / f"{name}.jsonl" for name in ("ptxkit", "libnvvm")]

    finished = run(files, logs[0], True, options.jobs, options.seconds)
    ours = read_results(logs[0])
    print("With ptxkit:", dict(collections.Counter(outcome for outcome, _ in ours.values())))
    failed = sorted(test for test, (outcome, _) in ours.items() if outcome == "failed")
    finished &= run(failed, logs[1], False, options.jobs, options.seconds)
    stock = read_results(logs[1])
    worse = [test for test in failed if stock.get(test, ("",))[0] == "passed"]
    print(f"Of the {len(failed)} that failed, libNVVM passed {len(worse)}:")
    for test in worse:
        print(f"  {test}: {ours[test][1][:200]!r}")
    if not finished:
        print("Some tests have not run. The same command goes on with them.")
    return 0 if finished and not worse else 1


if __name__ == "__main__":
    sys.exit(main())
