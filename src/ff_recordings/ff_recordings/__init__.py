"""Reading recordings, and writing lessons. It needs neither ROS nor a running graph.

Each file format has a folder, such as `bag` or `csv`, whose reader returns a `RawRecording`.
A new one also gets a branch in `reading.reader_for`.
"""

from ff_recordings.inspection import inspect_recording
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.reading import read_raw, read_recordings

__all__ = ["RawRecording", "Stream", "inspect_recording", "read_raw", "read_recordings"]
