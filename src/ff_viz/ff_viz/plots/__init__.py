"""Every plot. A live one is a function in `monitor_panels`.

A still one is a module here that returns a Matplotlib figure, which `report.page` puts on the page.
"""
