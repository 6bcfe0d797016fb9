"""Generates programs in LLVM IR, and compares what a GPU computes with an exact evaluation.

The exit status is 0 if all agree, 1 if some do not, and 2 if the run could not be finished.
"""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from multiprocessing.managers import BaseManager, RemoteError
from pathlib import Path

from . import case_files, expression_kernels
from .campaign import LEVELS, Failure, Tally, shrunk_case, test_seeds
from .generator import generate
from .gpu import Gpu, Launch, Refused, Stopped
from .printer import TRIPLE
from .targets import Host, Ptxkit, Target, run_tool


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test-differential", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first seed (default: %(default)s)")
    add("--count", type=positive, default=1000, help="how many programs (default: %(default)s)")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--compile-only", action="store_true", help="compile and assemble, with no GPU")
    mode("--interpret", action="store_true", help="run the PTX in an interpreter, with no GPU")
    mode("--host", type=Path, metavar="LLVM_BIN", help="test the tester: run with lli, not a GPU")
    mode("--show", action="store_true", help="print the program of --seed")
    mode("--replay", type=Path, nargs="+", metavar="CASE", help="run saved cases on the GPU")
    add("--expressions", action="store_true", help="short expressions on many inputs, not programs")
    add("--arch", help="the target (default: that of the GPU, or sm_90)")
    add("--short-pointers", action="store_true", help="32-bit shared, constant and local pointers")
    route = parser.add_mutually_exclusive_group().add_argument
    route("--without", metavar="NAME,...", help="leave out these workarounds, or `all`")
    route("--link", action="store_true", help="compile leaf functions apart, and link them as PTX")
    add(
        "--shrink", type=int, default=8, metavar="N", help="failures to save (default: %(default)s)"
    )
    add("--failures", type=Path, default=Path("build/differential"), help="default: %(default)s")
    add("--tools", type=Path, default=Path("build/bin"), help="default: %(default)s")
    add("--batch", type=positive, default=25, help="programs in a module (default: %(default)s)")
    add("-j", "--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="processes")
    options = parser.parse_args()
    if options.interpret and options.short_pointers:
        parser.error("the interpreter has only 64-bit addresses; leave out --short-pointers")
    if options.expressions and (options.host or options.replay or options.link):
        parser.error("--host, --replay and --link are for programs; leave out --expressions")
    return options


class GpuProcess(BaseManager):
    """One process owns the GPU, so that the first fault stops all launches."""


def open_gpu(stack: ExitStack) -> Gpu:
    GpuProcess.register("Gpu", Gpu)
    try:
        gpu: Gpu = stack.enter_context(GpuProcess()).Gpu()  # type: ignore[attr-defined]
    except RemoteError as error:
        cause = str(error).strip("-\n").splitlines()[-1].partition(": ")[2]
        raise Stopped(f"{cause}. Without a GPU, use --interpret or --compile-only") from None
    return gpu


def ptxkit_target(options: argparse.Namespace, stack: ExitStack) -> Ptxkit:
    for name in ("ptx-doctor", "emit-ptx" if options.without else "ptx-compile"):
        if not (options.tools / name).is_file():
            raise Stopped(f"{options.tools} has no {name}: run scripts/build, or give --tools")
    report = json.loads(run_tool(options.tools / "ptx-doctor", "--json"))
    ptxas = Path(report["components"]["ptxas"]["path"])
    gpu = None if options.compile_only or options.interpret else open_gpu(stack)
    machine = gpu.architecture() if gpu else options.arch or "sm_90"
    architecture = options.arch or machine
    target = Ptxkit(options.tools, ptxas, architecture, machine, options.without)
    target = replace(target, short_pointers=options.short_pointers, link=options.link)
    target = replace(target, interprets=options.interpret)
    # A wrong option would otherwise be blamed on each program in turn.
    target.compile(target.header() + "define ptx_kernel void @k() {\n  ret void\n}\n", "-O0")
    return replace(target, gpu=gpu)


def replay(target: Ptxkit, paths: list[Path]) -> bool:
    assert target.gpu is not None
    failed = set()
    for path in paths:
        text = path.read_text(encoding="utf-8-sig")
        try:
            case = case_files.read(text)
        except ValueError as error:
            raise Stopped(f"{path} is not a saved case: {error}") from None
        flags = re.search(r"^; FLAGS: --arch (\w+)", text, re.MULTILINE)
        compiler = replace(target, architecture=flags[1]) if flags else target
        for level in LEVELS:
            try:
                why = case.difference(
                    target.gpu.run(
                        compiler.compile(text, level), [Launch("k", case, f"{path} at {level}")]
                    )[0]
                )
            except Refused as refusal:
                why = str(refusal)
            if why:
                failed.add(path)
                print(f"{path} at {level}: {why}")
    print(f"{len(paths) - len(failed)} of {len(paths)} cases hold")
    return not failed


def varied(failures: list[Failure]) -> list[Failure]:
    """One for each seed: one of each kind, then the wrong results, whose causes differ most."""
    unique = list({failure.seed: failure for failure in failures}.values())
    first = {failure.kind: failure for failure in reversed(unique)}
    return sorted(unique, key=lambda failure: (first[failure.kind] != failure, failure.is_refusal))


def test(target: Target, pool: Executor, options: argparse.Namespace) -> bool:
    started, total = time.monotonic(), Tally()
    seeds = range(options.seed, options.seed + options.count)
    test_batch, size, noun = partial(test_seeds, target), options.batch, "programs"
    levels: Sequence[str] = LEVELS
    if options.expressions:
        assert isinstance(target, Ptxkit)
        test_batch, noun = partial(expression_kernels.test_expressions, target), "expressions"
        size, levels = expression_kernels.MOST_IN_A_KERNEL, [expression_kernels.LEVEL]
    for tally in pool.map(test_batch, [seeds[i : i + size] for i in range(0, len(seeds), size)]):
        total.programs += tally.programs
        total.compared_bytes += tally.compared_bytes
        total.failures += tally.failures
        for failure in tally.failures:
            print(failure, flush=True)
    good = total.programs - len({failure.seed for failure in total.failures})
    verb = "compile" if options.compile_only else f"agree ({total.compared_bytes} bytes compared)"
    print(
        f"Seeds {seeds[0]} to {seeds[-1]}: {good} of {total.programs} {noun} {verb}",
        f"at {' and '.join(levels)}, in {time.monotonic() - started:.0f} s",
        flush=True,
    )
    # An expression is small already, and its message shows it.
    chosen = [] if options.expressions else varied(total.failures)[: max(options.shrink, 0)]
    jobs = {pool.submit(shrunk_case, target, failure): failure for failure in chosen}
    for job in as_completed(jobs):
        options.failures.mkdir(parents=True, exist_ok=True)
        path = options.failures / f"seed-{jobs[job].seed}.ll"
        path.write_text(job.result(), encoding="utf-8")
        print(f"Saved {path}", flush=True)
    return total.programs > 0 and not total.failures


def main() -> int:
    options = parse_options()
    if options.show and options.expressions:
        trial = expression_kernels.trial_of(options.seed)
        print(f"; {trial}\n{TRIPLE}{expression_kernels.kernel_text([trial])}", end="")
        return 0
    if options.show:
        print(case_files.write(*generate(options.seed), f"Seed {options.seed}", TRIPLE), end="")
        return 0
    try:
        with ExitStack() as stack:
            if options.replay:
                return 0 if replay(ptxkit_target(options, stack), options.replay) else 1
            target = Host(options.host) if options.host else ptxkit_target(options, stack)
            pool = ProcessPoolExecutor(options.jobs)
            stack.callback(pool.shutdown, cancel_futures=True)
            return 0 if test(target, pool, options) else 1
    except (Stopped, Refused, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
