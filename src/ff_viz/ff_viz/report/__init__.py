"""The HTML report on a model. Its Matplotlib figures come from `ff_viz.plots`."""
