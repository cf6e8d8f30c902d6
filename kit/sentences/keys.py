"""What the report says of corrections, suspect keys and fragile grades. None of it quotes an item."""

from kit import display


def changes(mended: int, dropped: int, unit: str) -> str:
    """As in "2 keys mended and 1 item dropped"."""
    parts = [f"{display.count(mended, 'key')} mended"] * bool(mended)
    return display.listed(parts + [f"{display.count(dropped, unit)} dropped"] * bool(dropped))
