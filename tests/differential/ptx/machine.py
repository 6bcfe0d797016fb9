"""Memory, registers and control flow. An address is the same number in every state space."""

import re
from collections.abc import Sequence

from ..evaluator import BUFFER_ALIGNMENT, Case
from .arithmetic import compare, compute, convert, integer, low, update, width
from .syntax import Instruction, Variable, items, read_module

MOST_STEPS = 400_000
#: Far from 0, so that an address which is cut to 32 bits is no longer one.
_BASE = 0x7F00_0000_0000
_MEMORY_BYTES = 1 << 21
#: Fills what nothing has written, so that it cannot pass for a zero.
_UNSET = 0xCD
_SPACES = {"global", "const", "shared", "local"}
_SPECIAL_REGISTERS = {
    "%tid.x": 0,
    "%tid.y": 0,
    "%tid.z": 0,
    "%lanemask_eq": 1,
    "%lanemask_lt": 0,
    "%dynamic_smem_size": 0,
}


class Fault(Exception):
    """What would make a GPU fault or hang."""


class Machine:
    def __init__(self, ptx: str) -> None:
        self.functions, variables = read_module(ptx)
        self.symbols = {name: 16 * (i + 1) for i, name in enumerate(self.functions)}
        self.symbols |= _SPECIAL_REGISTERS
        self.steps = 0
        self._memory = bytearray(_MEMORY_BYTES)
        #: The start, end and state space of each variable, in ascending order.
        self._regions = [(_BASE, _BASE, "")]
        for variable, _ in variables:
            start = self.symbols[variable.name] = self.allocate(variable)
            if variable.space != "shared":
                self.write(start, bytes(variable.size))
        for variable, elements in variables:
            size = variable.element_bytes
            for i, element in enumerate(elements):
                self.store(self.symbols[variable.name] + i * size, size, self._initial(element))

    def _initial(self, element: str) -> int:
        # One byte of an address is written as a mask around it.
        mask = re.match(r"0xFF(0*)\(", element)
        address = re.sub(r"generic|[()]", "", element[mask.end() :] if mask else element)
        return self.evaluate(address, {}) >> (4 * len(mask[1]) if mask else 0)

    def evaluate(self, operand: str, names: dict[str, int]) -> int:
        if operand[:2] in ("0f", "0d"):
            return int(operand[2:], 16)
        if operand[0] in "-0123456789":
            return int(operand.rstrip("U"), 0)
        name, _, offset = operand.partition("+")
        unset = int.from_bytes([_UNSET] * 8, "little")
        return low(names.get(name, self.symbols.get(name, unset)) + int(offset or 0), 64)

    def allocate(self, variable: Variable) -> int:
        """At an address that is no better aligned than it has to be."""
        start = (-(-self._regions[-1][1] // variable.alignment) | 1) * variable.alignment
        self._regions.append((start, start + variable.size, variable.space))
        self.write(start, bytes([_UNSET] * variable.size))
        return start

    def space_of(self, address: int) -> str | None:
        for start, end, space in reversed(self._regions):
            if start <= address < end:
                # A parameter whose address is taken is in local memory.
                return "local" if space == "param" else space
        return None

    def check(self, address: int, size: int, modifiers: Sequence[str]) -> int:
        space, named = self.space_of(address), _SPACES.intersection(modifiers)
        # An atomic on a byte or two works on the word around them.
        if space is None and size == 4:
            space = next(filter(None, map(self.space_of, range(address, address + size))), None)
        if space is None or named - {space}:
            raise Fault(f"an access to .{'.'.join(modifiers)} is in {space or 'no'} memory")
        if address % size and "param" not in modifiers:
            raise Fault(f"an access to .{'.'.join(modifiers)} is misaligned")
        return address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._memory[address - _BASE : address - _BASE + size])

    def write(self, address: int, data: bytes) -> None:
        self._memory[address - _BASE : address - _BASE + len(data)] = data

    def load(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def store(self, address: int, size: int, value: int) -> None:
        self.write(address, low(value, 8 * size).to_bytes(size, "little"))

    def call(self, name: str, arguments: Sequence[bytes]) -> bytes:
        function, frame, regions = self.functions[name], Frame(self), len(self._regions)
        for variable in (*function.parameters, *function.results):
            frame.declare(variable)
        for parameter, data in zip(function.parameters, arguments, strict=True):
            self.write(frame.names[parameter.name], data[: parameter.size])
        statements, labels, branch_targets = function.body
        at = 0
        while at < len(statements):
            statement, at = statements[at], at + 1
            self.steps += 1
            if self.steps > MOST_STEPS:
                raise Fault(f"the kernel did not end in {MOST_STEPS} steps")
            if isinstance(statement, Variable):
                frame.declare(statement)
                continue
            guard, opcode, _, x = statement
            if guard and frame.value(guard.lstrip("!")) & 1 == guard.startswith("!"):
                continue
            if opcode == "ret":
                break
            if opcode in ("bra", "brx"):
                at = labels[x[0] if opcode == "bra" else branch_targets[x[1]][frame.value(x[0])]]
            else:
                frame.execute(statement)
        result = b"".join(frame.contents(variable.name) for variable in function.results)
        del self._regions[regions:]
        return result

    def launch(self, kernel: str, case: Case) -> bytes:
        """What the kernel leaves at `out`."""
        self.steps, regions = 0, len(self._regions)
        buffers = []
        for data in (case.input, bytes(len(case.expected))):
            # A wide load may reach past the last byte that it needs.
            size = len(data) + BUFFER_ALIGNMENT
            buffers.append(self.allocate(Variable("", "global", BUFFER_ALIGNMENT, 1, size)))
            self.write(buffers[-1], data)
        self.call(kernel, [*(each.to_bytes(8, "little") for each in buffers), *case.arguments])
        del self._regions[regions:]
        return self.read(buffers[1], len(case.expected))


class Frame:
    """One call's registers, and the addresses of its variables."""

    def __init__(self, machine: Machine) -> None:
        self.names: dict[str, int] = {}
        self._machine = machine
        self._sizes: dict[str, int] = {}
        self._carry = 0

    def declare(self, variable: Variable) -> None:
        self.names[variable.name] = self._machine.allocate(variable)
        self._sizes[variable.name] = variable.size

    def contents(self, name: str) -> bytes:
        return self._machine.read(self.names[name], self._sizes[name])

    def value(self, operand: str) -> int:
        known = self.names.get(operand)
        return self._machine.evaluate(operand, self.names) if known is None else known

    def execute(self, instruction: Instruction) -> None:
        _, name, modifiers, x = instruction
        match name:
            case "ld" | "st" | "atom":
                self._access(name, modifiers, x)
            case "mov":
                self._move(width(modifiers[-1]), items(x[0]), items(x[1]))
            case "call":
                self._call(x)
            case "setp":
                test, type = modifiers[0], modifiers[-1].removesuffix("x2")
                for lane, predicate in enumerate(x[0].split("|")):
                    a, b = (self.value(operand) >> 16 * lane for operand in x[1:])
                    self.names[predicate] = compare(test, type, a, b)
            case "fence" | "bar" | "membar":
                pass
            case _:
                self.names[x[0]] = self._compute(name, modifiers, [*map(self.value, x[1:])])

    def _compute(self, name: str, modifiers: list[str], x: list[int]) -> int:
        match name:
            case "selp":
                return x[0] if x[2] & 1 else x[1]
            case "cvt":
                return convert(modifiers, x)
            case "cvta":
                return x[0]
            case "isspacep":
                return self._machine.space_of(x[0]) == modifiers[0]
        if name not in ("addc", "subc") and "cc" not in modifiers:
            return compute(name, modifiers, x)
        bits = width(modifiers[-1])
        a, b = low(x[0], bits), low(x[1], bits) + (self._carry if name.endswith("c") else 0)
        result = a + b if name.startswith("add") else a - b
        if "cc" in modifiers:
            self._carry = result != low(result, bits)
        return low(result, bits)

    def _move(self, bits: int, targets: list[str], sources: list[str]) -> None:
        part = bits // len(sources)
        whole = sum(low(self.value(source), part) << i * part for i, source in enumerate(sources))
        part = bits // len(targets)
        for i, target in enumerate(targets):
            self.names[target] = low(whole >> i * part, part)

    def _access(self, name: str, modifiers: list[str], x: list[str]) -> None:
        machine, type = self._machine, modifiers[-1]
        place, registers = (x[0], items(x[1])) if name == "st" else (x[1], items(x[0]))
        size = width(type) // 8
        start = machine.check(self.value(place[1:-1]), size * len(registers), modifiers)
        for i, register in enumerate(registers):
            address = start + i * size
            if register == "_":
                continue
            if name == "st":
                machine.store(address, size, self.value(register))
                continue
            old = machine.load(address, size)
            if name == "atom":
                operation = modifiers[-3 if "noftz" in modifiers else -2]
                machine.store(
                    address, size, update(operation, type, old, [*map(self.value, x[2:])])
                )
            self.names[register] = integer(type, old)

    def _call(self, x: list[str]) -> None:
        results = items(x[0]) if x[0].startswith("(") else []
        callee, *rest = x[len(results) :]
        address = self.value(callee)
        found = [name for name in self._machine.functions if self._machine.symbols[name] == address]
        if not found:
            raise Fault(f"{callee} is no function of the module")
        arguments = [self.contents(name) for name in items(rest[0] if rest else "")]
        returned = self._machine.call(found[0], arguments)
        for name in results:
            self._machine.write(self.names[name], returned)
