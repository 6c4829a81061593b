import pytest

from tests.support.frozen import unpack


@pytest.fixture
def sources(tmp_path):
    """The release's examples, built-in missions and plugin scaffold, unpacked."""
    return unpack("sources.zip", tmp_path / "sources")
