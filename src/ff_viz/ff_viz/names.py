"""Users' names, where there is little room."""


def shortened(name: str, letters: int) -> str:
    """A name that ends in an ellipsis if it has more letters."""
    return name if len(name) <= letters else name[: letters - 1] + "…"
