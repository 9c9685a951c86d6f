"""Seeded rows, and the ways to write them."""

import csv
import ctypes
import functools
import io

import numpy as np

CHUNK = 128 << 10  # the program parses this many bytes at a time
HEAD = 2 << 20  # and looks at this many before it starts
NAMES = ["a", "b", "c"]
SLOPES = np.array([1.5, -2.0, 0.5])
WORDS = "good bad fine cheap dear big small old new warm cold fast slow loud".split()  # noqa: SIM905


def as_csv(columns, header=True, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **({"lineterminator": "\n"} | dialect))
    if header:
        writer.writerow(columns)
    writer.writerows(zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()), strict=True))
    return text.getvalue()


def as_libsvm(x, y):
    rows = (" ".join(f"{j + 1}:{value}" for j, value in enumerate(row) if value) for row in x.tolist())
    return "".join(f"{label} {row}\n" for label, row in zip(y, rows, strict=True))


def as_vw(x, y):
    return as_libsvm(x, [f"{label} |f" for label in y])


def numeric(x, y, **more):
    return dict(zip(NAMES, x.T, strict=True)) | {"y": y} | more


def sigmoid(scores):
    return 1 / (1 + np.exp(-scores))


def amounts(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).round(3)
    return x, (1 + x @ SLOPES + random.normal(size=rows) / 2).round(3)


def answers(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).round(3)
    return x, (random.random(rows) < sigmoid(x @ SLOPES - 0.5)).astype(int)


def classes(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).round(3)
    return x, np.argmax(2 * x + random.gumbel(size=(rows, 3)), axis=1)


def counts(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)).round(3)
    return x, random.poisson(np.exp(1 + x @ SLOPES / 5))


def rows_for(loss, rows, seed=0):
    makers = {"logistic": answers, "hinge": answers, "softmax": classes, "poisson": counts}
    return makers.get(loss, amounts)(rows, seed)


@functools.cache
def shop(rows, seed=0, users=40):
    """A table with every kind of column, missing numbers and line breaks in its text. The label is `bought`."""
    random = np.random.default_rng(seed)
    price = random.lognormal(3, 0.5, rows).round(2)
    age = random.integers(18, 80, rows)
    city = random.integers(0, 4, rows)
    user = (users ** random.random(rows)).astype(int)
    words = random.integers(0, len(WORDS), (rows, 6))
    scores = (22 - price) / 8 + (age - 50) / 20 + city - 1.5 + (words == 0).sum(1) - (words == 1).sum(1)
    return as_csv(
        {
            "price": price,
            "age": np.where(random.random(rows) < 0.05, "", age.astype(str)),
            "city": np.array(["Bern", "Graz", "New York", "Paris, TX"])[city],
            "user": [f"u{number:x}" for number in user],
            "review": ['{} {} {},\n"{}" {} {}'.format(*row) for row in np.array(WORDS)[words].tolist()],
            "bought": np.where(random.random(rows) < sigmoid(scores), "yes", "no"),
        }
    )


@functools.cache
def clicks(rows, seed=0):
    """With a few --bits, most of its users are hashed. The label is `y`."""
    random = np.random.default_rng(seed)
    x, y = answers(rows, seed)
    user = np.where(random.random(rows) < 0.7, random.integers(0, 10**7, rows), random.integers(0, 3000, rows))
    return as_csv(numeric(x, y, user=[f"user-{number:020}" for number in user]))


def zstd(content):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = size = ctypes.c_size_t
    room = ctypes.create_string_buffer(2 * len(content) + 1024)
    length = library.ZSTD_compress(room, size(len(room)), content, size(len(content)), 1)
    return room.raw[:length]
