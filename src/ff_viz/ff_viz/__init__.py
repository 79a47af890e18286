"""The views: markers for rviz, the live monitor and its rqt plugin, and the HTML report."""
