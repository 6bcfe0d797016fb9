from __future__ import annotations

import dataclasses
from collections.abc import Mapping

from ._location import wheel_folders
from ._native import Handle, Path, c_text, lib, options, text, texts


def _version(value: bytes) -> tuple[int, ...] | None:
    return tuple(map(int, value.split(b"."))) if value else None


@dataclasses.dataclass(frozen=True)
class Component:
    """One part of CUDA that was found."""

    name: str
    path: str
    version: tuple[int, ...] | None
    #: The setting, variable or kind of place that led to it.
    origin: str


class Toolkit:
    """The CUDA installation chosen for this process. Finding it loads no NVIDIA library.

    NVIDIA's wheels on sys.path are among the candidates. `components` maps names to files.
    """

    def __init__(
        self,
        *,
        cuda_home: Path | None = None,
        components: Mapping[str, Path] | None = None,
        sysroot: Path | None = None,
    ) -> None:
        settings = options(
            cuda_home=cuda_home,
            component=components,
            sysroot=sysroot,
            site_packages=wheel_folders(),
        )
        self._handle = Handle("toolkit", lib.ptxkit_toolkit_discover, *settings)

    @property
    def root(self) -> str | None:
        return text(lib.ptxkit_toolkit_root(self._handle)) or None

    @property
    def version(self) -> tuple[int, ...] | None:
        return _version(lib.ptxkit_toolkit_version(self._handle))

    @property
    def warnings(self) -> list[str]:
        return texts(lib.ptxkit_toolkit_warning, self._handle)

    def require(self, name: str, at_least: str = "0") -> Component:
        """Finds "libdevice", "nvrtc" and the like, or raises an Error that says how to get it."""
        found = Handle(
            "component", lib.ptxkit_toolkit_require, self._handle, c_text(name), c_text(at_least)
        )
        return Component(
            name,
            text(lib.ptxkit_component_path(found)),
            _version(lib.ptxkit_component_version(found)),
            text(lib.ptxkit_component_origin(found)),
        )


class Library:
    """A loaded NVIDIA library. A copy that the process has already loaded is reused."""

    def __init__(self, component: str, toolkit: Toolkit | None = None) -> None:
        self._handle = Handle(
            "library", lib.ptxkit_library_load, (toolkit or Toolkit())._handle, c_text(component)
        )

    @property
    def path(self) -> str:
        return text(lib.ptxkit_library_path(self._handle))

    @property
    def version(self) -> tuple[int, ...] | None:
        return _version(lib.ptxkit_library_version(self._handle))

    def symbol(self, name: str) -> int | None:
        """The address of a symbol, for ctypes."""
        address: int | None = lib.ptxkit_library_symbol(self._handle, c_text(name))
        return address
