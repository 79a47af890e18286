"""Teaching and recording lessons, replaying them, and calibrating the camera with the arm."""
