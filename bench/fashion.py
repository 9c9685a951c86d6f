"""Fashion-MNIST, by Zalando Research, from Debian's package dataset-fashion-mnist."""

import gzip
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")
PIXELS = 784
CLASSES = 10
HIDDEN = (256, 128)

Part = Literal["train", "t10k"]


def load(part: Part) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The images as rows, and their labels."""

    def read(name: str, header_bytes: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((FOLDER / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)[
            header_bytes:
        ]

    return read("images-idx3", 16).reshape(-1, PIXELS), read("labels-idx1", 8)


def write_csv(images: NDArray[np.uint8], labels: NDArray[np.uint8], path: Path) -> Path:
    digits = np.array([str(value) for value in range(256)], dtype=object)
    with path.open("w") as file:
        print("label", *(f"p{pixel}" for pixel in range(PIXELS)), sep=",", file=file)
        file.writelines(",".join(digits[row]) + "\n" for row in np.column_stack([labels, images]))
    return path
