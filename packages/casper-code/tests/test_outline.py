"""One file's outline, in every language."""

import ast
import random
import sysconfig
import tokenize
from pathlib import Path

import pytest

from casper_code.definitions import structure
from casper_code.languages import language_of, source_of
from casper_code.outline import outline

# A source, then `----`, then its outline.
SAMPLES = {
    "a.py": """
LIMIT = 3
TABLE = [
    1,
    2,
    3,
]
@register("x")
class Box(Base):  # why
    size: int = 0
    async def get(
        self,  # the box
        key: str = "#",
    ) -> int:
        def inner(): pass
        return 1
        # a comment after the last statement
if LIMIT:
    def first[T](items: list[T]): ...
----
2-6 TABLE
7-15 class Box(Base)
 10-15 async def get(self, key: str = "#") -> int
  14 def inner()
18 def first[T](items: list[T])
""",
    "dedented.py": """
class A:
    def f(self):
        (x.
    y)
        return 1
    def g(self): pass
----
1-6 class A
 2-5 def f(self)
 6 def g(self)
""",
    "a.js": """
export const add = async (a, b) => {
  const twice = (n) => 2 * n, local = 1;
};
Box.prototype.get = function () {};
const api = { list() {}, size: 1 };
export default function () {}
describe("Box", () => {
  it("opens", () => {});
});
----
1-3 export const add = async (a, b)
 2 twice = (n)
4 Box.prototype.get = function ()
5 const api = { list() {}, size: 1 }
 5 list()
6 export default function ()
7-9 describe("Box"
 8 it("opens"
""",
    "a.ts": """
export interface Source<out T> {
  read(): T
  <U>(other: U): U
}
type Id = string | number;
export abstract class Box {
  @Input()
  open(force?: boolean): void {}
  close = () => {};
}
----
1-4 export interface Source<out T>
 2 read(): T
5 type Id = string | number
6-10 export abstract class Box
 7-8 open(force?: boolean): void
 9 close = ()
""",
    "a.tsx": """
export function App({ name }: Props) {
  const save = useCallback(() => {}, []);
  return <p>it's {name}</p>;
}
----
1-4 export function App({ name }: Props)
 2 const save = useCallback(()
""",
    "a.rs": """
/// A box.
#[derive(Debug)]
pub struct Box<T> { size: T }
impl<T> Open for Box<T> {
    fn open(&self) -> bool { true }
}
cfg_rt! {
    pub fn spawn() {}
}
----
2-3 pub struct Box<T>
4-6 impl<T> Open for Box<T>
 5 fn open(&self) -> bool
8 pub fn spawn()
""",
    "a.go": """
package a
type Opener interface {
	Open() error
}
func (b *Box[T]) Open() error {
	return nil
}
----
2-4 type Opener interface
 3 Open() error
5-7 func (b *Box[T]) Open() error
""",
    "a.c": """
#define TWICE(n) (2 * (n))
typedef struct {
    int (*compare)(int);
} box_t;
static char *name(void);
#ifdef WIDE
int open(long a) {
#else
int open(int a) {
#endif
    return 0;
}
#ifdef FAST
void run(void) {}
#else
void walk(void) {}
#endif
----
1 #define TWICE(n) (2 * (n))
2-4 typedef struct … box_t
5 static char *name(void)
7-12 int open(long a)
14 void run(void)
16 void walk(void)
""",
    "a.hpp": """
namespace app {
class APP_EXPORT Box : public Base {
  Q_OBJECT
 public:
  ~Box();
  bool operator==(const Box& other) const NO_THROW { return true; }
};
template <typename T>
Bag<T>::Bag(int n) : size(n) {}
}
----
1-10 namespace app
 2-7 class APP_EXPORT Box : public Base
  5 ~Box()
  6 bool operator==(const Box& other) const NO_THROW
 8-9 template <typename T> Bag<T>::Bag(int n)
""",
    "A.java": """
public record Box(int size) {
    static int count;
    @Override
    public String toString() {
        return "";
    }
}
----
1-7 public record Box(int size)
 3-6 public String toString()
""",
    "A.cs": """
namespace App {
    [Serializable]
    class Box {
        public int Size { get; set; }
        public static Box operator +(Box a, Box b) => a;
    }
}
----
1-7 namespace App
 2-6 class Box
  4 public int Size
  5 public static Box operator +(Box a, Box b)
""",
    "Rakefile": """
module App
  class Box < Base
    attr_reader :size
    def self.open?(name)
      true
    end
  end
end
----
1-8 module App
 2-7 class Box < Base
  4-6 def self.open?(name)
""",
    "a.php": """
<p>text</p><?php
trait Opens {
    private $size;
    #[Pure]
    public function open(): bool { return true; }
}
----
2-6 trait Opens
 4-5 public function open(): bool
""",
    "a.lua": """
local M = {}
function M:open(name)
  local size = 1
end
M.close = function(a)
  return a
end
----
2-4 function M:open(name)
5-7 M.close = function(a)
""",
    "script": """
#!/usr/bin/env bash
greet() {
  local name=$1
}
----
2-4 greet()
""",
    "a.md": """
# Title
```sh
# not a heading
```

Use
---
text

### `deep` ###
## Last
----
1-11 # Title
 6-10 ## Use
  10 ### `deep`
 11 ## Last
""",
    "settings.py": """
DEBUG = True
----
1 DEBUG = True
""",
}


def said(path, text, budget=50_000):
    answer, why = outline(path, text, budget)
    assert answer, why
    return answer


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_however_it_is_saved(path):
    source, expected = SAMPLES[path][1:].split("----\n")
    assert said(path, source) == expected.rstrip()
    assert said(path, source.replace("\n", "\r\n")) == said(path, source.replace("\n", "\r")) == expected.rstrip()
    assert said(path, "\ufeff" + source) == expected.rstrip()


def test_it_agrees_with_ast_on_pythons_library():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    for file in random.Random(1).sample(files, 40):
        with tokenize.open(file) as opened:
            text = opened.read()
        kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
        expected = {(node.name, node.end_lineno) for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)}
        found = structure("python", source_of(text))["definitions"]
        assert {(each["names"][0], each["last"]) for each in found if each["role"] != "variable"} >= expected, file


@pytest.mark.parametrize("path", SAMPLES)
def test_any_damage_leaves_definitions_in_order_and_within_the_file(path):
    source, chance = SAMPLES[path][1:].split("----\n")[0], random.Random(path)
    for _ in range(150):
        start = chance.randrange(len(source))
        text = source[:start] + chance.choice(["", "{", ")", '"', "é", "\n"]) + source[start + chance.randrange(12) :]
        for index, each in enumerate(structure(language_of(path, source), source_of(text))["definitions"]):
            assert 1 <= each["top"] <= each["first"] <= each["last"] <= text.count("\n") + 1, text
            assert each["parent"] is None or each["parent"] < index


def test_a_broken_file_gives_what_it_can_and_says_so():
    lines = said("a.py", "def one(): pass\nx = = 1\ndef two(): pass\n").splitlines()
    assert lines[:2] == ["1 def one()", "3 def two()"]
    assert lines[2].startswith("(line 2 could not be parsed")


def test_the_deepest_levels_are_left_out_first_and_then_the_end():
    text = "".join(f"class C{number}:\n" + "    def method(self): pass\n" * 9 for number in range(100))
    whole, part = said("a.py", text, 3000), said("a.py", text, 1000)
    assert whole.endswith("991-1000 class C99\n(900 nested definitions left out; name= shows those inside one)")
    kept = part.count("class C")
    assert part.endswith(f"({100 - kept} more definitions from line {kept * 10 + 1} left out; name= finds one)")
    assert len(whole) <= 3000 and len(part) <= 1000


def test_endless_nesting_is_flattened():
    assert said("a.js", "function a(){" * 3000 + "}" * 3000).endswith("left out; name= shows those inside one)")


def test_other_files_are_refused():
    for path, text in ("a.txt", ""), ("a.json", "{}"), ("go", "text"), ("run", "#!/usr/bin/perl\n"):
        assert outline(path, text, 1000)[1].startswith(f"{path} is not in a language with an outline")
    assert said("a.py", "") == "no definitions"
