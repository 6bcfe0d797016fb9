"""Runs numba-cuda's own tests with ptxkit, and those that fail again with libNVVM. Needs a GPU."""

import argparse
import collections
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

#: After one of these, every later call in the process fails too.
FAULTS = ("ILLEGAL_ADDRESS", "ILLEGAL_INSTRUCTION", "LAUNCH_FAILED", "MISALIGNED_ADDRESS")
Results = dict[str, tuple[str, str]]


class Recorder:
    """A plugin for pytest. It writes each outcome at once, so a crash loses only one."""

    def __init__(self, log: Path, deadline: float) -> None:
        self._log, self._deadline, self._faulted = log, deadline, False

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        # A run that is cut short is then a fair sample.
        if self._deadline < float("inf"):
            random.Random(0).shuffle(items)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write(nodeid, "started", "")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else report.longreprtext[-500:]
            self._write(report.nodeid, report.outcome, message)
            self._faulted |= report.failed and any(name in report.longreprtext for name in FAULTS)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._write(report.nodeid, "failed", report.longreprtext.splitlines()[-1])

    def pytest_runtest_teardown(self, item: Any) -> None:
        if self._faulted or time.time() > self._deadline:
            item.session.shouldstop = "a GPU fault" if self._faulted else "out of time"

    def _write(self, test: str, outcome: str, message: str) -> None:
        with self._log.open("a") as file:
            print(json.dumps([test, outcome, message]), file=file)


def suite_folder() -> Path:
    spec = find_spec("numba_cuda")
    assert spec and spec.origin, "install numba-cuda"
    return Path(spec.origin).parent / "numba/cuda/tests"


def work(log: str, deadline: str, *tests: str) -> None:
    import pytest

    from ptxkit.integrations import numba

    class Fixtures:
        """Numba's tests ask for this from a conftest.py that its wheel leaves out."""

        @pytest.fixture(scope="class")
        def initialize_from_pytest_config(self, request: Any) -> None:
            request.cls._dump_failed_filechecks = False

    assert numba.enable() == (os.environ["PTXKIT_NUMBA"] == "1")
    root = suite_folder()
    modules = [f"numba.cuda.tests.{test.replace('.py', '', 1).replace('/', '.')}" for test in tests]
    flags = ["--pyargs", "--import-mode=importlib", "--continue-on-collection-errors"]
    flags += [f"--rootdir={root}", "-pno:cacheprovider", "--assert=plain", "--tb=line"]
    pytest.main([*flags, *modules], plugins=[Fixtures(), Recorder(Path(log), float(deadline))])


def run(tests: list[str], with_ptxkit: bool, jobs: int, seconds: float) -> Results:
    environment = os.environ | {"PTXKIT_NUMBA": str(int(with_ptxkit))}
    results: Results = {}
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.touch()
        command = [sys.executable, __file__, "--work", str(log), str(time.time() + seconds)]
        workers = [
            subprocess.Popen([*command, *share], env=environment, stdout=subprocess.DEVNULL)
            for job in range(jobs)
            if (share := tests[job::jobs])
        ]
        for worker in workers:
            try:
                worker.wait(
                    None
                    if seconds == float("inf")
                    else max(float(command[-1]) + 3 - time.time(), 0)
                )
            except subprocess.TimeoutExpired:
                worker.kill()
        for test, outcome, message in map(json.loads, log.read_text().splitlines()):
            # Each subtest has a report of its own.
            if results.get(test, ("",))[0] != "failed":
                results[test] = outcome, message
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="such as cudapy/test_math.py; by default, all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="run a random sample")
    options = parser.parse_args()
    # Without them most files fail with both back ends, which would pass for agreement.
    if missing := [name for name in ("cffi", "filecheck", "ml_dtypes") if not find_spec(name)]:
        parser.error(f"Numba's tests need more packages: pip install {' '.join(missing)}")
    root = suite_folder()
    # That one asks for more managed memory than the GPU has, which can hang it.
    paths = (path for path in root.glob("*/test_*.py") if path.name != "test_managed_alloc.py")
    files = options.files or sorted(str(path.relative_to(root)) for path in paths)

    ours = run(files, True, options.jobs, options.seconds)
    print("With ptxkit:", dict(collections.Counter(outcome for outcome, _ in ours.values())))
    failed = sorted(test for test, (outcome, _) in ours.items() if outcome in ("failed", "started"))
    for test in failed:
        print(f"  {test}: {ours[test][1][:200] or 'did not end'!r}", flush=True)
    stock = run(failed, False, options.jobs, options.seconds)
    worse = [test for test in failed if stock.get(test, ("",))[0] == "passed"]
    print(f"Of those {len(failed)}, libNVVM ran {len(stock)}, and passed {len(worse)}:")
    print(*(f"  {test}" for test in worse), sep="\n")
    return 1 if worse else 0


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(*sys.argv[2:])
    else:
        sys.exit(main())
