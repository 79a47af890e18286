"""The running camera, as a command sees it."""

from typing import Any

from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String

from ff_model.errors import InputError
from ff_ros.client.graph_client import PATIENCE, GraphClient, GraphError
from ff_ros.network import confinement, qos
from ff_ros.topics.camera import CameraListener
from ff_ros.topics.names import IMAGE_TOPIC, INFO_TOPIC, RIG_TOPIC
from vision_tracker.images import ColourImage, decode_image
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig

_INFO_SECONDS = 1.0


def running_rig(client: GraphClient) -> Rig:
    """The tracker's rig, or an empty one if no tracker answers."""
    client.watch(String, RIG_TOPIC, qos.LATCHED)
    heard = client.spin_until(lambda: RIG_TOPIC in client.latest, 2 * _INFO_SECONDS)
    return parse_rig(client.latest[RIG_TOPIC].data) if heard else Rig()


class LiveCamera:
    """`image` is the newest message, or None."""

    def __init__(self, client: GraphClient) -> None:
        self._client = client
        self.image: Any = None
        self._camera = CameraListener(client.node, self._hear)
        client.watch(CameraInfo, INFO_TOPIC, qos.SENSOR)

    def next_frame(self, timeout: float = PATIENCE) -> ColourImage:
        """Raises GraphError if none arrives."""
        self.image = None
        if not self._client.spin_until(lambda: self.image, timeout):
            advice = f" {confinement.why_unseen('the camera driver')}."
            cause = "" if self._camera.offered else advice
            raise GraphError(f"Waited {timeout:g} s for an image on {IMAGE_TOPIC}.{cause}")
        try:
            return decode_image(self.image)
        except InputError as error:
            raise InputError(f"Cannot use the camera's image: {error}.") from error

    def lens(self) -> Lens | None:
        """The lens in `camera_info`, if the camera is calibrated."""
        if not self._client.spin_until(lambda: INFO_TOPIC in self._client.latest, _INFO_SECONDS):
            return None
        info = self._client.latest[INFO_TOPIC]
        try:
            return Lens.of(info.distortion_model, info.k.tolist(), list(info.d))
        except InputError as error:
            raise InputError(f"Cannot use {INFO_TOPIC}: {error}.") from error

    def _hear(self, _: str, image: Any) -> None:
        self.image = image
