"""Holds the ctypes declarations against ptxkit/c.h."""

import ctypes
import re
import subprocess

import ptxkit
from ptxkit import _abi, _program

LETTERS = {"int": "i", "int64_t": "l", "size_t": "z", "uint8_t": "b", "void": "v"}
LETTERS |= {"const char*": "s", "ptxkit_parameter": "P"}


def test_each_function_has_the_headers_signature(root):
    header = (root / "include/ptxkit/c.h").read_text()
    declared = {}
    for result, name, parameters in re.findall(r"PTXKIT_API (.*?) ptxkit_(\w+)\(([^)]*)\)", header):
        types = [p.strip().rpartition(" ")[0] for p in parameters.split(",") if p != "void"]
        returned = "e" if result == "ptxkit_error*" else LETTERS.get(result, "p")
        declared[name] = f"{returned}:{''.join(LETTERS.get(t, 'p') for t in types)}"
    # These return bytes that may hold zeros, so ctypes must not take them for text.
    declared |= {"artifact_part": "p:pip", "bytes_data": "p:p"}
    assert {name: declared[name] for name in _abi.FUNCTIONS} == _abi.FUNCTIONS


def test_structs_and_error_codes_are_the_headers(root):
    facts = [f"PTXKIT_ERROR_{code.name} == {code.value}" for code in ptxkit.ErrorCode]
    facts.append(f"sizeof(ptxkit_launch_config) == {_program._CONFIG.size}")
    for struct in ctypes.Structure.__subclasses__():
        if struct.__module__ != _abi.__name__:
            continue
        name = "ptxkit" + re.sub("([A-Z])", r"_\1", struct.__name__).lower()
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        facts += [
            f"offsetof({name}, {f}) == {getattr(struct, f).offset}" for f, _ in struct._fields_
        ]
    assert len(facts) > 70
    code = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    command = ["cc", "-fsyntax-only", f"-I{root}/include", "-include", "ptxkit/c.h", "-xc", "-"]
    subprocess.run(command, input=code, text=True, check=True)
