"""Small pieces of the sentences that users read."""


def counted(count: int, noun: str) -> str:
    """Such as "1 spike" or "2,000 spikes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
