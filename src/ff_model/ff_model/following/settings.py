"""."""

LAG_SECONDS = 0.35
