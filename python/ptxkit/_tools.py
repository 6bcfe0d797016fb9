"""Entry points that hand the process over to the programs inside the wheel."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

from ._location import prefix, wheel_folders


def _run(tool: str) -> NoReturn:
    environment = dict(os.environ)
    # A script can be run by its path with its environment not activated.
    if any(folder.startswith(sys.prefix + os.sep) for folder in wheel_folders()):
        environment["VIRTUAL_ENV"] = sys.prefix
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    path = prefix() / "bin" / tool
    os.execve(path, [str(path), *sys.argv[1:]], environment)


def ptx_compile() -> NoReturn:
    _run("ptx-compile")


def ptx_doctor() -> NoReturn:
    _run("ptx-doctor")


def ptx_gemm() -> NoReturn:
    _run("ptx-gemm")
