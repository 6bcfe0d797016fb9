"""Tries the CMake Find modules on a package.

usage: find_modules.py C++-COMPILER   tries one on a made-up archive with several builds
"""

import os
import sys
import tempfile
from pathlib import Path

from releases import MatrixError, run

PACKAGES = {
    "cudnn": "CUDNN",
    "cutensor": "CUTENSOR",
    "custatevec": "CuQuantum",
    "cutensornet": "CuQuantum",
}


def check_find_module(
    stem: str, version: str, cuda_major: int, includes: list[str], env: dict[str, str]
) -> None:
    """The module must find `version`, and refuse a newer one or a build for another major."""
    package = PACKAGES[stem]
    env = {name: os.environ[name] for name in ("PATH", "CXX") if name in os.environ} | env
    with tempfile.TemporaryDirectory() as build:

        def configure(wanted: str, cuda: int) -> str:
            return run(
                *("cmake", "-S", Path(__file__).with_name("finders"), "-B", build, "-G", "Ninja"),
                *("-U", "*_LIBRARY", f"-DPACKAGE={package}", f"-DSTEM={stem}"),
                *(f"-DVERSION={wanted}", f"-D{package}_CUDA_VERSION={cuda}"),
                f"-DCOMPONENTS={stem if package == 'CuQuantum' else ''}",
                f"-DCUDA_INCLUDES={';'.join(includes)}",
                env=env,
            )

        def refuses(wanted: str, cuda: int, reason: str) -> None:
            try:
                configure(wanted, cuda)
            except MatrixError as error:
                if reason in " ".join(str(error).split()):
                    return
                raise
            raise MatrixError(f"Find{package} accepted version {wanted} for CUDA {cuda}")

        if f"version={version}\n" not in configure(version, cuda_major):
            raise MatrixError(f"Find{package} did not report version {version}")
        run("cmake", "--build", build, env=env)
        refuses("999", cuda_major, "unsuitable version")
        if stem != "cudnn":  # Its ELF file does not show the CUDA major.
            refuses(version, cuda_major + 50, f"not {cuda_major + 50}")


def check_archive_of_builds(compiler: str) -> None:
    """Only the build for CUDA 12 has the function, and the default link leads to another."""
    with tempfile.TemporaryDirectory(suffix=" archive") as folder:
        root = Path(folder)
        for build in ("11", "12", "13"):
            (root / "lib" / build).mkdir(parents=True)
            source = root / "build.c"
            source.write_text("int cutensorGetVersion(void) { return 1; }" if build == "12" else "")
            run(compiler, "-shared", "-xc", source, "-o", root / "lib" / build / "libcutensor.so")
        (root / "lib/libcutensor.so").symlink_to("11/libcutensor.so")
        (root / "include").mkdir()
        (root / "include/cutensor.h").write_text(
            "#define CUTENSOR_MAJOR 2\n#define CUTENSOR_MINOR 10\n#define CUTENSOR_PATCH 3\n"
            'extern "C" int cutensorGetVersion();\n'
        )
        check_find_module("cutensor", "2.10.3", 12, [], {"CUTENSOR_PATH": folder, "CXX": compiler})


if __name__ == "__main__":
    try:
        check_archive_of_builds(sys.argv[1])
    except MatrixError as error:
        sys.exit(str(error))
