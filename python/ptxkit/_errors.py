from __future__ import annotations

import enum


class ErrorCode(enum.IntEnum):
    """The numbers never change. Later releases may add codes."""

    INVALID_ARGUMENT = 1
    NOT_FOUND = 2
    IO = 3
    INVALID_SOURCE = 4
    UNKNOWN_TARGET = 5
    UNSUPPORTED = 6
    COMPONENT_MISSING = 7
    COMPONENT_UNUSABLE = 8
    INCOMPATIBLE = 9
    ASSEMBLY_FAILED = 10
    NO_DEVICE = 11
    DEVICE_FAILURE = 12
    OUT_OF_MEMORY = 13
    LIMIT_EXCEEDED = 14
    COMPILER_CRASHED = 15
    CORRUPT = 16
    VERIFICATION_FAILED = 17


class Error(Exception):
    """What failed, what to do about it, and the output of the tool that failed."""

    def __init__(self, code: ErrorCode, message: str, remedy: str, log: str = "") -> None:
        super().__init__(code, message, remedy, log)
        self.code = code
        self.message = message
        self.remedy = remedy
        self.log = log

    def __str__(self) -> str:
        return f"{self.message}\nremedy: {self.remedy}\n{self.log}".rstrip()


def invalid(message: str, remedy: str) -> Error:
    return Error(ErrorCode.INVALID_ARGUMENT, message, remedy)
