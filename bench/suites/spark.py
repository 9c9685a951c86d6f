"""schuss.spark against MLlib's logistic regression, in one session and from one cached DataFrame."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from bench.context import Context
from bench.scoreboard import NUMBER
from bench.suites.shards import show_rounds
from bench.workloads import CLICKS, DENSE, Workload

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

SPEEDUP = 2
SAME_LOSS = 1.0002
WARM_UP_ROWS = 20_000
# Left to its defaults on clicks, MLlib makes 100 iterations without a penalty, which is slower and overfits.
MLLIB_SETTINGS: dict[Workload, dict[str, Any]] = {DENSE: {}, CLICKS: {"regParam": 0.03, "maxIter": 15}}


def run(context: Context) -> None:
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings: dict[str, Any] = {
        "spark.master": "local[*]",
        "spark.driver.memory": "5g",
        "spark.local.dir": str(context.scratch),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        for workload in context.workloads:
            if workload in MLLIB_SETTINGS:
                _against_mllib(context, spark, workload)


def _against_mllib(context: Context, spark: "SparkSession", workload: Workload) -> None:
    import schuss.spark

    train, test = (
        _read(spark, str(path)) for path in (context.datasets.train(workload), context.datasets.test(workload))
    )
    train.cache().count()
    estimators = {"schuss": schuss.spark.Classifier(labelCol=workload.label), "MLlib": _mllib(train, workload)}
    for estimator in estimators.values():  # so that neither side pays for starting Python or compiling Java
        estimator.copy(_brief(estimator)).fit(train.sample(WARM_UP_ROWS / workload.rows))

    models: dict[str, Any] = {}

    def fit(name: str) -> float:
        start = time.perf_counter()
        models[name] = estimators[name].fit(train)
        return time.perf_counter() - start

    contestants: list[Callable[[], float]] = [partial(fit, name) for name in estimators]
    ours, theirs = context.race(*contestants)
    context.board.faster(f"{workload.name}: fit", ("schuss", ours), ("MLlib", theirs), SPEEDUP)
    losses = [(name, _log_loss(model.transform(test), workload)) for name, model in models.items()]
    context.board.at_most(f"{workload.name}: test loss", losses[0], losses[1], NUMBER, SAME_LOSS)
    show_rounds(models["schuss"].summary, ["read", "survey", "descent", "gradient"])
    train.unpersist()


def _read(spark: "SparkSession", path: str) -> "DataFrame":
    """The categories of clicks are called c1, c2 and so on."""
    names = spark.read.csv(path, header=True).columns
    schema = ", ".join(f"{name} {'string' if name[0] == 'c' and name[1:].isdigit() else 'double'}" for name in names)
    return spark.read.csv(path, schema, header=True)


def _mllib(rows: "DataFrame", workload: Workload) -> Any:
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import FeatureHasher, VectorAssembler

    features = [name for name in rows.columns if name != workload.label]
    joiner = (FeatureHasher if workload == CLICKS else VectorAssembler)(inputCols=features, outputCol="features")
    return Pipeline(stages=[joiner, LogisticRegression(labelCol=str(workload.label), **MLLIB_SETTINGS[workload])])


def _brief(estimator: Any) -> dict[Any, Any]:
    if estimator.hasParam("passes"):
        return {estimator.passes: 1, estimator.l2: 0}
    return {estimator.getStages()[-1].maxIter: 3}


def _log_loss(predicted: "DataFrame", workload: Workload) -> float:
    from pyspark.ml.evaluation import MulticlassClassificationEvaluator

    return float(MulticlassClassificationEvaluator(labelCol=workload.label, metricName="logLoss").evaluate(predicted))
