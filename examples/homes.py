"""Prints made-up sales of homes as CSV, for docs/tutorial.md: python3 examples/homes.py ROWS [SEED]"""

import csv
import random
import sys
from datetime import date, timedelta

PRICE_OF_A_SQUARE_METRE = {"Harbour": 5200, "Old Town": 4600, "Hillside": 3700, "Airport": 2600}
REMARKS = {"sea view": 40_000, "new kitchen": 15_000, "needs work": -30_000, "quiet street": 8000, "near the school": 0}


def sale(dice: random.Random) -> list[object]:
    district = dice.choice(list(PRICE_OF_A_SQUARE_METRE))
    area = round(dice.lognormvariate(4.4, 0.35))
    built = dice.randint(1890, 2020)
    day = dice.randrange(1500)
    remarks = dice.sample(list(REMARKS), 2)
    price = area * PRICE_OF_A_SQUARE_METRE[district] + 12 * (built - 1960) ** 2 + 20 * day
    price += sum(REMARKS[remark] for remark in remarks) + round(dice.gauss(0, 15_000))
    sold = date(2021, 1, 1) + timedelta(day)
    return [district, area, built if dice.random() < 0.95 else "", sold, ", ".join(remarks), round(price, -2)]


def main(rows: int, seed: int = 0) -> None:
    dice = random.Random(seed)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["district", "area", "built", "sold", "remarks", "price"])
    writer.writerows(sale(dice) for _ in range(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
