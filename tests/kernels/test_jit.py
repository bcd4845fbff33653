import subprocess
import sys

import pytest

KERNEL = "from corrfd.kernels.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


@pytest.fixture
def answer(tmp_path, monkeypatch):
    """Run a kernel that calls one of another file. Gives its result and whether it came from the cache."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", "1"))
    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    code = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
    return lambda: subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=tmp_path, text=True
    ).split()


def test_the_cache_is_used_until_a_called_kernel_changes(answer, tmp_path):
    assert [answer(), answer()] == [["1", "0"], ["1", "1"]]
    (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", "22"))
    assert answer() == ["22", "0"]


@pytest.mark.parametrize(("imports", "value"), [("from sizes import N", "N"), ("import sizes", "sizes.N")])
def test_the_cache_is_dropped_when_a_constant_of_another_module_changes(answer, tmp_path, imports, value):
    (tmp_path / "inner.py").write_text(KERNEL.format(imports, "inner", value))
    for constant in ("3", "44"):
        (tmp_path / "sizes.py").write_text(f"N = {constant}")
        assert [answer(), answer()] == [[constant, "0"], [constant, "1"]]


def test_a_corrupt_cache_is_replaced(answer, tmp_path):
    answer()
    for file in tmp_path.glob("__pycache__/*.nb?"):
        file.write_bytes(b"nonsense")
    assert [answer(), answer()] == [["1", "0"], ["1", "1"]]
