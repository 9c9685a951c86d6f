"""The tasks that speed is measured on."""

from dataclasses import dataclass
from typing import Literal

TEST_ROWS = 200_000


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    loss: Literal["logistic", "squared"]
    label: str | None  # LIBSVM has no column to name.
    suffix: str = "csv"
    vw_bits: int = 18  # VW's default.
    classes: int = 2

    @property
    def label_options(self) -> list[str]:
        return ["--label", self.label] if self.label else []


CLICKS = Workload("clicks", 2_000_000, "logistic", "click", vw_bits=22)
SPARSE = Workload("sparse", 500_000, "logistic", None, suffix="svm")
DENSE = Workload("dense", 2_000_000, "logistic", "label")
TALL = Workload("tall", 10_000_000, "squared", "y")
# For the models of interactions alone. Its namespaces u and a interact, and c does not.
ADS = Workload("ads", 2_000_000, "logistic", "click", vw_bits=22)

WORKLOADS = {workload.name: workload for workload in (CLICKS, SPARSE, DENSE, TALL)}
