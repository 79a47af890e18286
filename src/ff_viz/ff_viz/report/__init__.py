"""The HTML report, and the plots that are drawn with Matplotlib."""
