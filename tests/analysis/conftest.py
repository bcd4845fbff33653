import pytest

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.checkpoints import Checkpoints
from corrfd.analysis.plan import Plan
from corrfd.sources import open_source
from scene import write_scene


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    with open_source(write_scene(tmp_path_factory.mktemp("scene") / "scene.mp4")) as opened:
        yield opened


@pytest.fixture(scope="session")
def analysis(source):
    """A finished analysis under the default settings. Leave it as it is."""
    finished = Analysis(source, Plan(), checkpoints=Checkpoints(spacing=0.02))
    finished.finish()
    finished.wait()
    return finished
