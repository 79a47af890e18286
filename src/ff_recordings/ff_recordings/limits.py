"""How large recordings may be. Each limit is checked as early as it can be known."""

from pathlib import Path

from ff_model.errors import InputError

RECORDINGS = 10_000
CHANNELS = 1024
# A joint may have columns for its name, velocity and effort too.
COLUMNS = 5 * CHANNELS
HOURS = 24
ROWS = 20_000_000
STORED_VALUES = 1_000_000_000
SAMPLED_VALUES = 50_000_000
CSV_BYTES = 2 * 2**30
WORKBOOK_BYTES = 200 * 2**20
ARRAY_BYTES = 4 * 2**30


def require(count: float, limit: int, what: str, whose: Path | str, advice: str = "") -> None:
    """Raise InputError if `whose` has more of `what` than the limit, adding any advice."""
    if count > limit:
        shown = f"{count:,.0f}" if count < 1e15 else f"{count:.3g}"
        raise InputError(
            f"{whose} has {shown} {what}, over the limit of {limit:,}. {advice}".strip()
        )


def require_rows(path: Path, rows: int) -> None:
    """Check the number of a table's rows, or of the messages on a bag's chosen topics."""
    require(rows, ROWS, "samples", path)


def require_channel_count(path: Path, channels: int, rows: int = 0) -> None:
    """Check the number of channels, and of the values in that many rows of them."""
    require(channels, CHANNELS, "channels", path)
    require(channels * rows, STORED_VALUES, "values", path)
