"""The views: the live monitor, markers for rviz and the HTML report. Plots are in `plots`."""
