import py_compile
from importlib.util import module_from_spec

import pytest

from casper_cli.importer import BytecodeImporter


@pytest.mark.parametrize("file", ["thing.py", "thing/__init__.py"])
def test_it_loads_fresh_bytecode_and_steps_aside_for_any_other(tmp_path, file):
    def find():
        return BytecodeImporter().find_spec("casper_core.thing", [str(tmp_path)])

    source = tmp_path / file
    source.parent.mkdir(exist_ok=True)
    source.write_text("value = 1\n")
    assert find() is None
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    module = module_from_spec(spec := find())
    spec.loader.exec_module(module)
    assert (module.value, module.__file__, hasattr(module, "__path__")) == (1, str(source), "/" in file)
    assert BytecodeImporter().find_spec("other.thing", [str(tmp_path)]) is None
    source.write_text("value = 22\n")
    assert find() is None
