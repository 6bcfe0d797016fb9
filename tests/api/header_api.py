"""Lists what the public headers declare, one fact a line, from clang's syntax tree."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]
#: A line, and optionally a constant expression whose value completes it.
Fact = tuple[str, str | None]

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"}


def llvm_program(name: str) -> str:
    return shutil.which(f"{name}-22") or shutil.which(name) or sys.exit(f"install {name} 22")


def parse(code: str, flags: list[str], name_filter: str) -> Iterator[Node]:
    dump = [
        "-fsyntax-only",
        "-Xclang",
        "-ast-dump=json",
        "-Xclang",
        f"-ast-dump-filter={name_filter}",
    ]
    command = [llvm_program("clang"), "-Wno-invalid-offsetof", *flags, *dump, "-"]
    text = subprocess.run(command, input=code, stdout=subprocess.PIPE, text=True, check=True).stdout
    for start in re.finditer(r"^\{", text, re.MULTILINE):
        yield json.JSONDecoder().raw_decode(text, start.start())[0]


def record_facts(record: Node, name: str, sized: bool) -> Iterator[Fact]:
    members = record.get("inner", [])
    fields = [member["name"] for member in members if member["kind"] == "FieldDecl"]
    # A struct that carries its own size may grow.
    if sized and fields[:1] != ["struct_size"]:
        yield f"{name} has size", f"sizeof({name})"
        yield f"{name} has alignment", f"__alignof__({name})"
    public = record["tagUsed"] == "struct"
    for member in members:
        if member["kind"] == "AccessSpecDecl":
            public = member["access"] == "public"
        elif public and member["kind"] == "FieldDecl":
            line = f"{name}::{member['name']}: {member['type']['qualType']} at"
            yield line, f"__builtin_offsetof({name}, {member['name']})"
        elif public:
            yield from facts(member, f"{name}::", sized)


def function_facts(function: Node, name: str) -> Iterator[Fact]:
    signature = function["type"]["qualType"]
    if "detail::" in signature:
        return
    static = "static " if function.get("storageClass") == "static" else ""
    yield f"{name}: {static}{signature}", None
    parameters = [node for node in function.get("inner", []) if node["kind"] == "ParmVarDecl"]
    for position, parameter in enumerate(parameters):
        if "init" in parameter:
            yield f"{name}: {signature} has a default for {position}", None


def facts(node: Node, scope: str = "", sized: bool = True) -> Iterator[Fact]:
    kind, own, inner = node["kind"], node.get("name", ""), node.get("inner", [])
    name = scope + own
    if node.get("isImplicit") or own == "detail":
        return
    if kind == "NamespaceDecl":
        for child in inner:
            yield from facts(child, f"{name}::")
    elif kind in ("RecordDecl", "CXXRecordDecl") and node.get("completeDefinition"):
        yield from record_facts(node, name, sized)
    elif kind in ("ClassTemplateDecl", "FunctionTemplateDecl"):
        # The first declaration is the template itself; instances follow it.
        pattern = next(child for child in inner if not child["kind"].endswith("ParmDecl"))
        yield from facts(pattern, scope, sized=False)
    elif kind == "EnumDecl":
        for child in inner:
            yield from facts(child, f"{name}::")
    elif kind == "EnumConstantDecl":
        yield f"{name} =", f"(int){name}"
    elif kind in FUNCTIONS:
        yield from function_facts(node, name)
    elif kind in ("TypeAliasDecl", "TypedefDecl", "VarDecl"):
        yield f"{name} is {node['type']['qualType']}", None
    elif kind == "FriendDecl":
        for child in inner:
            yield from facts(child, scope)


def evaluate(found: list[Fact], code: str, flags: list[str]) -> Iterator[str]:
    """Has clang work out the expressions, as the values of an enumeration."""
    yield from (line for line, expression in found if expression is None)
    computed = [(line, expression) for line, expression in found if expression is not None]
    values = ", ".join(f"probe{i} = {expression}" for i, (_, expression) in enumerate(computed))
    (probes,) = parse(f"{code}enum api_probes {{ {values} }};", flags, "api_probes")
    for (line, _), node in zip(computed, probes["inner"], strict=True):
        while "value" not in node:
            node = node["inner"][0]
        yield f"{line} {node['value']}"


def c_facts(include: Path) -> Iterator[str]:
    code, flags = '#include "ptxkit/c.h"\n', ["-xc", "-std=c99", f"-I{include}"]
    nodes = [*parse(code, flags, "ptxkit_"), *parse(code, flags, "PTXKIT_")]
    yield from evaluate([fact for node in nodes for fact in facts(node)], code, flags)
    yield from re.findall(r"#define \w+\(.*?\)", (include / "ptxkit/c.h").read_text())


def cpp_facts(include: Path) -> Iterator[str]:
    headers = [path.name for path in sorted(include.glob("ptxkit/*.h")) if path.name != "c.h"]
    yield from (f"#include <ptxkit/{name}>" for name in headers)
    code = "".join(f'#include "ptxkit/{name}"\n' for name in headers)
    flags = ["-xc++", "-std=c++17", f"-I{include}"]
    if "llvm.h" in headers:
        llvm = subprocess.check_output([llvm_program("llvm-config"), "--includedir"], text=True)
        flags += ["-isystem", llvm.strip()]
    found = [fact for node in parse(code, flags, "ptxkit") for fact in facts(node)]
    yield from evaluate(found, code, flags)
