"""Reads PTX as LLVM and ptxkit lay it out. It is no parser for PTX at large."""

import functools
import re
from dataclasses import dataclass
from typing import NamedTuple

from .arithmetic import width

_VARIABLE = re.compile(
    r"\.(global|const|shared|local|param)\s+(?:\.align (\d+)\s+)?\.(\w+)\s+"
    r"(?:\.ptr[.\w ]*?\.align \d+\s+)?([\w$]+)(?:\[(\d+)\])?"
)
_FUNCTION = re.compile(
    r"^(?:\.\w+ )?\.(?:entry|func)\s+(\([^)]*\))?\s*([\w$]+)\s*(\([^)]*\))?[^;{]*\{(.*?)^\}",
    re.DOTALL | re.MULTILINE,
)
_GLOBAL = re.compile(
    r"^\s*(?:\.\w+ )?(\.(?:global|const|shared) [^;=]*)(?:=([^;]*))?;", re.MULTILINE
)
_STATEMENT = re.compile(r"[\s{}]*((?:[\w$]+:\s*)*)[\s{}]*(?:@(\S+)\s+)?(\S*)\s*(.*)", re.DOTALL)
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^\]]*\]|[^,\s]+")


class Variable(NamedTuple):
    name: str
    space: str
    alignment: int
    element_bytes: int
    size: int


class Instruction(NamedTuple):
    #: The predicate, with any "!".
    guard: str | None
    name: str
    modifiers: list[str]
    operands: list[str]


class Body(NamedTuple):
    statements: list[Instruction | Variable]
    labels: dict[str, int]
    branch_targets: dict[str, list[str]]


def items(text: str) -> list[str]:
    """The members of a list, in any brackets."""
    return re.findall(r"[^\s{}(),]+", text)


def _variables(text: str) -> list[Variable]:
    found = []
    for space, alignment, type, name, count in _VARIABLE.findall(text):
        element = width(type) // 8
        size = element * int(count or 1)
        found.append(Variable(name, space, int(alignment or element), element, size))
    return found


@dataclass
class Function:
    results: list[Variable]
    parameters: list[Variable]
    text: str

    @functools.cached_property
    def body(self) -> Body:
        """Scopes are ignored: an inner one reuses a name only once the outer is done with it."""
        body = Body([], {}, {})
        for statement in self.text.split(";"):
            parts = _STATEMENT.match(statement)
            assert parts is not None
            labels, guard, opcode, rest = parts.groups()
            names = re.findall(r"[\w$]+", labels)
            body.labels.update(dict.fromkeys(names, len(body.statements)))
            if opcode == ".branchtargets":
                body.branch_targets[names[-1]] = items(rest)
            elif opcode in (".local", ".param"):
                body.statements.extend(_variables(f"{opcode} {rest}"))
            elif opcode and not opcode.startswith((".", "prototype_")):
                name, *modifiers = opcode.split(".")
                body.statements.append(Instruction(guard, name, modifiers, _OPERAND.findall(rest)))
        return body


class Module(NamedTuple):
    functions: dict[str, Function]
    #: Each with the elements of its initial value.
    variables: list[tuple[Variable, list[str]]]


def read_module(ptx: str) -> Module:
    ptx = re.sub(r"//.*", "", ptx)
    functions = {
        name: Function(_variables(results), _variables(parameters), text)
        for results, name, parameters, text in _FUNCTION.findall(ptx)
    }
    variables = [
        (_variables(head)[0], re.findall(r"[^\s{},]+", value))
        for head, value in _GLOBAL.findall(ptx)
    ]
    return Module(functions, variables)
