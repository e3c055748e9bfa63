"""The syntax check."""

import pytest

from casper_code.syntax.check import check, problem

# Sound files. Every bracket outside quotes and comments is one that the check must miss.
SOUND = {
    "a.py": "def f(a):\n    return [a, {1: 2}]\n",
    "a.js": "function f(a) {\n  return [a, { b: 2 }];\n}\n",
    "a.ts": "interface A<in T> {\n  f(a: T[]): void;\n}\n",
    "a.tsx": "function F(a: B[]) {\n  return <p id={a}>it's</p>;\n}\n",
    "a.rs": "fn f(a: &[u8]) {\n    g!(~a[0]);\n}\n",
    "a.go": "package a\nfunc f(a []int) {\n\tg(a[0])\n}\n",
    "a.c": "#define AT(a) a[0]\nint f(int a[]) {\n#if A\n  g(1);\n#else\n  g(2);\n#endif\n}\n",
    "a.cpp": "MY_API int f(int a[]) {\n  return g(1'000, 2'000);\n}\n",
    "A.java": "class A {\n  int f(int[] a) { return a[0]; }\n}\n",
    "A.cs": "class A {\n  int F(int[] a) { return a[0]; }\n}\n",
    "a.rb": "def f(a)\n  g([a, { b: 2 }])\nend\n",
    "a.php": "<?php\nfunction f($a) {\n  return $a[0];\n}\n",
    "a.lua": "local function f(a)\n  return { a[1] }\nend\n",
    "a.json": '{\n  "a": [1, {"b": 2}]\n}\n',
    "a.toml": "[a]\nb = [1, {c = 2}]\n",
}


@pytest.mark.parametrize("path", SOUND)
def test_every_lost_bracket_is_caught(path):
    text = SOUND[path]
    assert check(path, None, text) is check(path, None, "\ufeff" + text.replace("\n", "\r\n")) is None
    for index in (index for index, character in enumerate(text) if character in "()[]{}"):
        assert check(path, text, text[:index] + text[index + 1 :]), text[: index + 1]


def test_a_file_that_was_broken_already_gets_no_warning():
    assert check("a.py", "f(", "g(") is None
    assert check("a.py", "f()", "g(") == check("a.py", None, "g(") == (1, "'(' was never closed")


@pytest.mark.parametrize(
    ("path", "text", "line", "what"),
    [
        ("a.py", "def f():\n    a\n      b\n", 3, "unexpected indent"),
        ("a.py", "def f():\n    a\nreturn b\n", 3, "'return' outside function"),
        ("a.py", "type A[\nT] = T\nf'{a['b']}'\nif a:\nb\n", 5, "expected an indented block"),
        ("a.py", "print 'a'\n", 1, "Missing parentheses"),
        ("a.js", "function f() {\n  if (a) {\n    b();\n  c();\n}\n", 2, "`{` is never closed"),
        ("a.c", "void f() {\n  if (a)\n    b();\n  }\n  c();\n}\n", 4, "`}` closes nothing"),
        ("a.c", "void f() {\n  g(1;\n  h();\n}\n", 2, "`(` is never closed"),
        ("a.c", "void f() {\n  g 1);\n}\n", 2, "`)` closes nothing"),
        ("a.c", "int f() {\n  return 0\n}\n", 2, "`;` is missing"),
        ("A.java", "class A {\n  int a = 1\n}\n", 2, "`;` is missing"),
        ("a.rb", "def f\n  if a\n    b\nend\n", 4, "end"),
        ("a.json", '{\n"a": 1,\n"b" 2}', 3, "Expecting ':'"),
        ("a.json", '{"a": 1,}', 1, ""),
        ("package.json", '// why\n{"a": 1}', 1, "Expecting value"),
        ("tsconfig.json", '/* a\nb */ {"a": 1 "b": 2}', 2, "Expecting ','"),
        ("a.toml", "a = 1\na = 2\n", 2, "Cannot overwrite"),
        ("a.toml", "\na = [1,\n", 2, "Invalid value"),
        ("a.yaml", 'a: "{{ b }}"\nc:\n    d: 1\n  e: 2\n', 4, ""),
        ("a.yaml", "a: [1, 2\n", 1, ""),
    ],
)
def test_the_place_is_named(path, text, line, what):
    found = check(path, None, text)
    assert found[0] == line and what in found[1], found


@pytest.mark.parametrize(
    "text",
    [
        "type Pair[T: (int, str) = list[int]] = tuple[T, T]",
        "class Box[T]:\n    async def get[\n        *Ts, **P\n    ](self): pass",
        'print(f"{row["id"]} {"\\n".join(a)} {\n  b  # why\n}" "c")',
        'query = t"select {name!r}"',
        "try: pass\nexcept KeyError, OSError: pass",
        "try: pass\nexcept* errors.get(1), (A, B):\n    pass",
        "lazy import json\nlazy from a import b",
        "flat = [*row for row in rows]",
        "joined = {**part for part in parts}",
        "match a:\n    case +1 | [+2, +3]: pass",
        "# coding: latin-1\né = '\\d'",
    ],
)
def test_newer_python_raises_no_alarm(text):
    assert check("a.py", None, text + "\n") is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tsconfig.base.json", '{"a": [1,], "b": ",]",}'),
        ("settings.json", '// why\n{"url": "a://b"}'),
        ("empty.json", "\n"),
        ("big.json", "1" * 5000),
        ("chart.yaml", "a:\n{{- if .Values.b }}\n  c: {{ .Values.c | quote }}-d\n{{- end }}\n"),
        ("tags.yaml", "a: !Ref b\n---\n- &c d\n- *c\n"),
        ("long.yaml", "- a: 1\n" * 33_000),
        ("flow.js", "// @flow\nfunction f(a: ?string): void {}\n"),
        ("a.js", "export { a as null, b as catch };\n"),
        ("a.d.ts", 'export default function (): void;\nexport type * from "a";\nlet a: import("b").C<D>[];\n'),
        ("a.h", "#ifdef A\nif (a) {\n#else\nif (b) {\n#endif\n}\n#define OPEN { /* a\nb */ {\n#error don't (\n"),
        ("a.c", "#if 0\n((\n#endif\nchar a = '(', *b = \")\"; // [\nvoid f() {\n  list_for_each(a, b)\n    g();\n}\n"),
        ("a.cpp", 'auto a = R"x(")x";\n'),
        ("A.cs", "class A\n#if B\n : C\n#else\n : D\n#endif\n{ }\n"),
        ("a.tsx", 'let a = <a href="?a=1&b=2">R&D</a>, b = sql<{ c: 1 }>`d`;\n'),
        ("a.go", 'package a\nvar b, c = new("d"), new([]int)\n'),
        ("A.java", "import module a.b;\nclass A { A() { f(); super(); switch (o) { case B.C(var d) -> {} } } }\n"),
        ("a.rs", 'unsafe extern "C" { pub safe fn a(); }\n'),
        ("a.md", "(("),
        ("a.txt", "(("),
    ],
    ids=lambda value: value[:20],
)
def test_dialects_and_the_preprocessor_raise_no_alarm(path, text):
    assert check(path, None, text) is None


def test_what_the_compiler_cannot_judge_is_no_error():
    assert problem("python", "a.py", b"a" + b".b" * 200_000) is None
