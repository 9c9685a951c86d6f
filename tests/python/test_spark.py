"""One real Spark, whose two executors are processes of their own, on loopback."""

import gzip
import json
import os
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest
import scipy.sparse
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession, functions
from sklearn.metrics import roc_auc_score

import schuss
import schuss.spark
from schuss.spark import _cluster

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.filterwarnings("ignore:PySpark does not yet fully")]

# Each round is a job of some tenths of a second, so most tests make few.
FEW_STEPS = {"method": "batch", "passes": 2, "rate": 0.1, "l2": 0.01}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("SPARK_WORKER_DIR", str(folder))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(folder)
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.default.parallelism": 2,
            "spark.driver.extraJavaOptions": quick_start,
            "spark.executor.extraJavaOptions": quick_start,
            "spark.locality.wait": 0,
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.session.timeZone": "UTC",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        session = SparkSession.builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


def frame_of(spark, table):
    """Its partitions are consecutive rows."""
    return spark.createDataFrame(pa.table(table))


def matrix_of(vectors):
    return np.array([vector.toArray() for vector in vectors])


def test_four_partitions_of_100_rows_give_the_step_of_400(spark, rng):
    X, y = rng.normal(size=(400, 3)), rng.normal(size=400)
    rows = spark.createDataFrame(
        spark.sparkContext.parallelize(np.column_stack([X, y]).tolist(), 4),
        "a double, b double, c double, label double",
    )
    textbook = {"update": "plain", "no_scale": True, "method": "batch", "rate": 0.1, "passes": 1}
    model = schuss.spark.Regressor(shards=4, **textbook).fit(rows)
    assert model.summary["shard_rows"] == [100] * 4
    local = model.to_local()
    np.testing.assert_allclose(
        [local.intercept_, *local.coef_], 0.1 * np.column_stack([np.ones(400), X]).T @ y / 400, rtol=1e-5
    )


def test_a_default_run_on_rows_sorted_by_class_is_that_of_one_machine(spark, frame, command, tmp_path):
    table = frame[["age", "income", "bought"]].sort_values("bought", ignore_index=True)
    rows = frame_of(spark, table)
    model = schuss.spark.Classifier(labelCol="bought").fit(rows)
    assert model.classes == ["no", "yes"]
    assert not spark.sparkContext._jsc.getPersistentRDDs()

    alone = schuss.Classifier().fit(table, "bought")
    result = pd.DataFrame(model.transform(rows).collect(), columns=[*table, "raw", "probability", "prediction"])
    np.testing.assert_allclose(matrix_of(result.probability), alone.predict_proba(table), atol=5e-3)
    local = model.to_local()
    np.testing.assert_allclose(matrix_of(result.raw)[:, 1], local.decision_function(table), atol=1e-6)
    assert result.prediction.tolist() == local.predict(table).tolist()

    local.save(tmp_path / "model")
    table.to_csv(tmp_path / "rows.csv", index=False)
    assert json.loads(command("eval", "model", "rows.csv", "--json"))["accuracy"] == pytest.approx(
        (result.prediction == result.bought).mean()
    )


def test_sharded_descent_is_that_of_threads_although_executors_remember_nothing(spark, frame, monkeypatch):
    monkeypatch.setattr(_cluster, "_FAN_IN", 2)
    monkeypatch.setattr(_cluster, "_LARGE_REQUEST", 0)
    table = frame.drop(columns="bought")
    keywords = {"shards": 3, "merges": 2, "passes": 1, "l2": 1e-3}
    model = schuss.spark.Regressor(labelCol="spent", weightCol="age", **keywords).fit(frame_of(spark, table))
    assert model.to_local().inspect() == schuss.Regressor(**keywords).fit(table, "spent", "age").inspect()


def test_a_pipeline_on_vectors_is_saved_loaded_and_evaluated(spark, numbers, tmp_path):
    X, score = numbers
    X = np.where(np.arange(len(X))[:, None] % 3 == 0, X * (np.arange(11) == 4), X)  # which Spark makes sparse
    y = (score > 0).astype(float)
    names = [f"x{j}" for j in range(11)]
    rows = frame_of(spark, dict(zip(names, X.T, strict=True)) | {"label": y})
    classifier = schuss.spark.Classifier(**FEW_STEPS)
    classifier.save(str(tmp_path / "estimator"))
    classifier = schuss.spark.Classifier.load(str(tmp_path / "estimator"))
    fitted = Pipeline(stages=[VectorAssembler(inputCols=names, outputCol="features"), classifier]).fit(
        rows, {classifier.passes: 3}
    )
    fitted.save(str(tmp_path / "pipeline"))
    result = PipelineModel.load(str(tmp_path / "pipeline")).transform(rows)

    alone = schuss.Classifier(**FEW_STEPS | {"passes": 3}).fit(X, y)
    collected = result.select("probability", "prediction").collect()
    np.testing.assert_allclose(matrix_of(row[0] for row in collected), alone.predict_proba(X), atol=1e-5)
    assert [row[1] for row in collected] == alone.predict(X).tolist()
    auc = BinaryClassificationEvaluator(numBins=0).evaluate(result)
    assert auc == pytest.approx(roc_auc_score(y, alone.decision_function(X)), abs=1e-4)


def test_long_sparse_vectors_with_weights_and_three_classes(spark, rng):
    X = scipy.sparse.random_array((300, 50_000), density=2e-4, rng=rng).tocsr()
    X = X + scipy.sparse.eye_array(3, 50_000).tocsr()[y := rng.integers(0, 3, 300)] * (rng.random((300, 1)) < 0.8)
    X, labels, weights = X.tocsr().sorted_indices(), np.array(["a", "b", "c"])[y], rng.random(300)
    vectors = [
        Vectors.sparse(50_000, X.indices[a:b], X.data[a:b]) for a, b in zip(X.indptr, X.indptr[1:], strict=False)
    ]
    listed = [*zip(vectors, labels.tolist(), weights.tolist(), strict=True), (vectors[0], None, 1.0)]
    rows = spark.createDataFrame(listed, ["words", "topic", "w"])
    model = schuss.spark.Classifier(featuresCol="words", labelCol="topic", weightCol="w", **FEW_STEPS).fit(rows)
    expected = schuss.Classifier(**FEW_STEPS).fit(X, labels, weights).predict_proba(X)
    actual = matrix_of(row[0] for row in model.transform(rows).select("probability").collect())
    np.testing.assert_allclose(actual[:-1], expected, atol=1e-5)


def test_a_model_file_transforms_and_skips_what_it_cannot_read(spark, tmp_path):
    table = pd.DataFrame({"a.b": [1.0, 2, 3, 4], "label": [3.0, 5, 7, 9]})
    schuss.Regressor(method="lbfgs", l2=0).fit(table, "label").save(tmp_path / "model")
    model = schuss.spark.load(tmp_path / "model").setParams(skip_bad_rows=True, predictionCol="guess")
    rows = frame_of(spark, {"a.b": ["10", "oops"]})
    assert [row.guess for row in model.transform(rows).collect()] == [pytest.approx(21, abs=1e-3), None]
    with pytest.raises(schuss.UsageError, match=r"no column 'a\.b'"):
        model.transform(rows.toDF("other"))


def test_a_bad_row_on_an_executor_gives_its_message_and_its_index(spark):
    x = functions.when(functions.col("id") == 9000, float("inf")).otherwise(functions.col("id") % 7)
    rows = spark.range(0, 10_000, numPartitions=2).select(x.alias("x"), (functions.col("id") % 2).alias("label"))
    with pytest.raises(schuss.Error, match=r"row index 9000, column .*'x'"):
        schuss.spark.Classifier().fit(rows)
    assert not spark.sparkContext._jsc.getPersistentRDDs()


def test_wrong_calls(spark):
    rows = spark.range(3).select("id", functions.col("id").alias("label"))
    with pytest.raises(schuss.UsageError, match="labelCol: the DataFrame has no column 'y'"):
        schuss.spark.Classifier(labelCol="y").fit(rows)
    with pytest.raises(schuss.Error, match="no rows"):
        schuss.spark.Classifier().fit(rows.limit(0))
    with pytest.raises(TypeError, match="Did you mean 'labelCol'"):
        schuss.spark.Classifier(label="y")


def test_batch_results_on_a_real_task_agree_with_one_process(spark, shared):
    label = json.loads((shared / "tasks" / "tasks.json").read_text())["adult"]["label"]
    with gzip.open(shared / "tasks" / "adult.train.csv.gz") as file:
        table = pyarrow.csv.read_csv(file)
    keywords = {"method": "lbfgs", "l2": 1e-3, "passes": 6}
    model = schuss.spark.Classifier(labelCol=label, **keywords).fit(frame_of(spark, table))
    alone = schuss.Classifier(**keywords).fit(table, label)
    np.testing.assert_allclose(model.to_local().predict_proba(table), alone.predict_proba(table), atol=1e-5)


def read_unless_gone(path):
    try:
        return path.read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return b""


def executors_of(spark):
    """The children of Spark's own JVM, whose threads come and go."""
    tasks = Path(f"/proc/{spark.sparkContext._gateway.proc.pid}/task")
    children = [int(child) for task in tasks.iterdir() for child in read_unless_gone(task / "children").split()]
    return [
        child
        for child in children
        if b"CoarseGrainedExecutorBackend" in read_unless_gone(Path(f"/proc/{child}/cmdline"))
    ]


def test_a_fit_survives_the_loss_of_an_executor(spark, numbers, monkeypatch):
    X, y = numbers
    table = {f"x{j}": X[:, j] for j in range(11)} | {"label": y}
    rounds, map_shards = [], _cluster.SparkCluster._map

    def map_and_kill(cluster, request):
        rounds.append(request)
        if len(rounds) == 3:
            executors = executors_of(spark)
            assert len(executors) == 2
            os.kill(executors[0], signal.SIGKILL)
        return map_shards(cluster, request)

    monkeypatch.setattr(_cluster.SparkCluster, "_map", map_and_kill)
    model = schuss.spark.Regressor(**FEW_STEPS).fit(frame_of(spark, table))
    assert len(rounds) == 3
    alone = schuss.Regressor(**FEW_STEPS).fit(X, y)
    np.testing.assert_allclose(model.to_local().predict(pd.DataFrame(table)), alone.predict(X), atol=1e-5)
