"""Reading recordings, and writing lessons. It needs neither ROS nor a running graph.

Each format's reader yields a `RawRecording` for each episode, and is listed in `formats.py`.
"""

from ff_recordings.inspection import inspect_recording
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.reading import read_raw, read_recordings

__all__ = ["RawRecording", "Stream", "inspect_recording", "read_raw", "read_recordings"]
