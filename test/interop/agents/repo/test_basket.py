import unittest

from basket import total


class TotalTest(unittest.TestCase):
    def test_the_discount_is_a_percentage(self) -> None:
        assert total([250, 750], 10) == 900
