"""What a basket costs, in pence."""


def total(prices: list[int], percent_off: int) -> int:
    return sum(prices) - percent_off
