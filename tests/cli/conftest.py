import pytest

pytest.register_assert_rewrite("harness", "interruption")

from harness import BOTH_MODES, PROGRAM, SHARED, Schuss  # noqa: E402


@pytest.fixture
def schuss(tmp_path):
    assert PROGRAM.exists(), f"build {PROGRAM}, or name the program in SCHUSS_PROGRAM"
    return Schuss(tmp_path)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return SHARED


@pytest.fixture(params=BOTH_MODES, ids=["stored", "stream"])
def mode(request):
    """The options for stored rows, then those for a stream."""
    return request.param
