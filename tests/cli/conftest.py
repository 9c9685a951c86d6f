import pytest

pytest.register_assert_rewrite("harness", "interruption", "serving")

from harness import BOTH_MODES, PROGRAM, SHARED, Schuss  # noqa: E402
from serving import Server  # noqa: E402


@pytest.fixture
def schuss(tmp_path):
    assert PROGRAM.exists(), f"build {PROGRAM}, or name the program in SCHUSS_PROGRAM"
    return Schuss(tmp_path)


@pytest.fixture
def serve(schuss):
    """Starts servers. Those that the test leaves running must then stop cleanly."""
    servers = []

    def start(*options, **more):
        servers.append(Server(schuss, *options, **more))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return SHARED


@pytest.fixture(params=BOTH_MODES, ids=["stored", "stream"])
def mode(request):
    """The options for stored rows, then those for a stream."""
    return request.param
