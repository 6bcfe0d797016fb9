"""Tries the CMake Find modules on a real package."""

import os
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
    env = env | {name: os.environ[name] for name in ("PATH", "CXX") if name in os.environ}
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
            refuses(version, cuda_major + 50, f"is built for CUDA {cuda_major}")
