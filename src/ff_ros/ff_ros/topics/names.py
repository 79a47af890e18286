"""The names of topics that both the nodes and the bags use. They are relative to a namespace."""

IMAGE_TOPIC = "camera/image_raw"
COMPRESSED_TOPIC = "camera/image_raw/compressed"
INFO_TOPIC = "camera/camera_info"
DESCRIPTION_TOPIC = "arm/description"
LESSON_NAME_TOPIC = "lesson/name"
RIG_TOPIC = "rig"
SENT_TOPIC = "arm/sent"
