from .boxes import Box as Box
from .detection.detector import Detector as Detector
from .detection.results import Face as Face
from .errors import CorrfdError as CorrfdError
from .settings import Settings as Settings
from .sources import open_source as open_source
from .tracking.face_tracker import FaceTracker as FaceTracker
from .tracking.tracker import Tracker as Tracker
