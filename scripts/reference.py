"""Prints docs/reference.md, made from the output of `nbsim schema` on standard input."""

import json
import sys
from typing import Any

# Wider than this, a bound only keeps squares within a float.
UNBOUNDED = 1e9

INTRODUCTION = """# Scenario reference

Every key, with its range. [scenario.md](scenario.md) and the pages that it leads to explain them.
A vector has a number for each dimension.
This page is made from the code: `build/nbsim schema | python3 scripts/reference.py > docs/reference.md`."""


def number(schema: Any) -> str:
    low, high = schema.get("minimum", schema.get("exclusiveMinimum")), schema["maximum"]
    kind = "whole number" if schema["type"] == "integer" else "number"
    if high < UNBOUNDED:
        return f"{kind}, {'over ' if 'exclusiveMinimum' in schema else ''}{low:g} to {high:g}"
    return (
        kind
        if low < 0
        else f"{kind} > 0"
        if "exclusiveMinimum" in schema or 0 < low < 1e-5
        else f"{kind} ≥ {low:g}"
    )


def form(schema: Any, path: str) -> str:
    if "$ref" in schema or "properties" in schema:
        name = schema["$ref"].split("/")[-1] if "$ref" in schema else path
        return f"[{name}](#{name.replace('.', '')})"
    if "anyOf" in schema:
        return "; or ".join(form(choice, path) for choice in schema["anyOf"])
    if "enum" in schema:
        return ", ".join(f"`{word}`" for word in schema["enum"])
    if schema["type"] == "array":
        is_vector = schema.get("maxItems") == 3 and schema["items"].get("type") == "number"
        return "vector" if is_vector else f"list of ({form(schema['items'], path)})"
    if schema["type"] in ("number", "integer"):
        return number(schema)
    return {"boolean": "`true`, `false`", "string": "text", "object": "object"}.get(
        str(schema["type"]), "name or index"
    )


def rows(table: Any, prefix: str) -> list[str]:
    found = []
    for key, schema in table["properties"].items():
        usual = (
            "required"
            if key in table["required"]
            else f"`{json.dumps(schema['default'])}`"
            if "default" in schema
            else ""
        )
        if "const" not in schema:
            found.append(f"| `{key}` | {form(schema, prefix + key)} | {usual} | {schema['description']} |")
    return found


def print_rows(heading: str, lines: list[str]) -> None:
    print(f"\n{heading}")
    if lines:
        print("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n" + "\n".join(lines))


def print_inner(table: Any, prefix: str) -> None:
    for key, schema in table["properties"].items():
        inner = schema.get("items", schema)
        if "properties" in inner:
            print_rows(f"## {prefix}{key}", rows(inner, f"{prefix}{key}."))
            print_inner(inner, f"{prefix}{key}.")


def print_variants(name: str, variants: Any) -> None:
    """Types with the same keys share a table."""
    tables = [case["then"] for case in variants["allOf"]]
    alike: dict[tuple[str, ...], list[str]] = {}
    for table in tables:
        alike.setdefault(tuple(rows(table, f"{name}.")), []).append(table["properties"]["type"]["const"])
    print(f"\n## {name}\n\nIts `type` is one of those below.")
    for lines, types in alike.items():
        print_rows(f"### {', '.join(types)}", list(lines))
    for table in tables:
        print_inner(table, f"{name}.")


def main() -> None:
    schema = json.load(sys.stdin)
    print(INTRODUCTION)
    print_rows("## Top level", rows(schema, ""))
    print_inner(schema, "")
    for name, variants in schema["$defs"].items():
        print_variants(name, variants)


if __name__ == "__main__":
    main()
