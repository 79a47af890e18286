"""The node that publishes a camera or a video file."""
