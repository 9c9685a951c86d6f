"""Real ranks of Open MPI."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import PROGRAM, TEXTBOOK, finish
from ranks import MPIRUN, Ranks, rank_processes
from tables import NAMES, amounts, answers, as_csv, as_libsvm, as_vw, classes, clicks, numeric, shop

BATCH = ("--method", "lbfgs", "--l2", 1e-3)


@pytest.fixture
def ranks(schuss):
    assert shutil.which("mpirun"), "`make test` installs Open MPI"
    return lambda count, **keywords: Ranks(schuss.folder, count, **keywords)


def assert_same_model(schuss, model, other, tolerance=1e-5):
    ours, theirs = schuss.inspect(model), schuss.inspect(other)
    assert ours["columns"] == theirs["columns"]
    assert ours["weights"].keys() == theirs["weights"].keys()
    values = [
        np.ravel([result["intercept"], *map(result["weights"].get, ours["weights"])]) for result in (ours, theirs)
    ]
    np.testing.assert_allclose(*values, rtol=tolerance, atol=tolerance)


def test_four_ranks_of_100_rows_give_the_step_of_400(schuss, ranks):
    x, y = amounts(400)
    for part in range(4):
        rows = slice(100 * part, 100 * part + 100)
        schuss.write(f"parts/{part}.csv", as_csv(numeric(x[rows], y[rows])))
    summary = ranks(4).train("parts", "--label", "y", *TEXTBOOK, "--method", "batch", "--rate", 0.1, "--passes", 1)
    assert summary["shard_rows"] == [100] * 4
    assert summary["rounds"]["gradient"]["count"] == 1
    step = 0.1 * np.column_stack([np.ones(400), x]).T @ y / 400
    np.testing.assert_allclose(schuss.coefficients(NAMES), step, rtol=1e-5)


def test_a_default_run_is_that_of_threads_for_any_number_of_ranks(schuss, ranks):
    """The file has line breaks within its quotes, where no rank may start."""
    call = (schuss.write("shop.csv", shop(3000)), "--label", "bought", "--shards", 3)
    expected = schuss.model_bytes(*call)
    assert ranks(2).model_bytes(*call) == expected
    assert ranks(5).model_bytes(*call) == expected


def test_ranks_agree_on_which_tokens_are_hashed(schuss, ranks):
    call = (schuss.write("clicks.csv", clicks(30_000)), "--label", "y", "--bits", 12, "--passes", 2, "--shards", 3)
    schuss.train(*call, to="alone")
    assert [column["hashed"] for column in ranks(3).train(*call)["columns"] if column["name"] == "user"] == [True]
    assert schuss.predict("clicks.csv") == schuss.predict("clicks.csv", model="alone")


def test_ranks_draw_the_sample_of_one_process_from_more_rows_than_it_holds(schuss, ranks):
    x, y = amounts(250_000)
    x[:, 0] = np.exp(x[:, 0]).round(3)
    call = (schuss.write("rows.csv", as_csv(numeric(x, y))), "--label", "y", "--knots", 4)
    alone = schuss.train(*call, to="alone")
    assert ranks(2).train(*call)["settings"]["l2"] == alone["settings"]["l2"]
    test = schuss.write("test.csv", as_csv(numeric(x[:100], y[:100])))
    np.testing.assert_allclose(schuss.numbers(test), schuss.numbers(test, model="alone"), atol=1e-3)


@pytest.mark.parametrize("kind", ["libsvm", "vw", "packed"])
def test_other_formats_are_split(schuss, ranks, kind):
    x, y = answers(12_000)
    data = schuss.write("rows.txt", (as_libsvm if kind == "libsvm" else as_vw)(x * [1, 100, 0.01], y))
    if kind == "packed":
        schuss.run("pack", data, "-o", data := "packed.rows")
    call = (data, "--method", "batch", "--passes", 20)
    schuss.train(*call, to="alone")
    assert ranks(3).train(*call)["rows"] == 12_000
    assert_same_model(schuss, "model", "alone")


def test_uneven_and_empty_files_with_a_class_each(schuss, ranks):
    x, y = classes(3000)
    names = np.array(["low", "mid", "top"])
    schuss.write("parts/0.csv", as_csv(numeric(x[y == 0], names[y[y == 0]])))
    schuss.write("parts/1.csv", "")
    schuss.write("parts/2.csv.gz", gzip.compress(as_csv(numeric(x[y == 1], names[y[y == 1]])).encode()))
    schuss.write("parts/3.csv", as_csv(numeric(x[:0], y[:0])))
    schuss.write("parts/4.csv", as_csv(dict(reversed(numeric(x[y == 2][:40], names[y[y == 2]][:40]).items()))))
    schuss.train("parts", "--label", "y", "--passes", 5, to="alone")
    alone = schuss.evaluate("parts", model="alone")
    ranks(4).train("parts", "--label", "y", "--passes", 5)
    assert schuss.evaluate("parts")["log_loss"] < 1.005 * alone["log_loss"]
    together = ranks(4).evaluate("parts", model="alone")
    for metric in ("rows", "log_loss", "accuracy"):
        assert together[metric] == pytest.approx(alone[metric], rel=1e-6)


def test_more_ranks_than_rows(schuss, ranks):
    data = schuss.write("rows.csv", "x,y\n1,3\n2,5\n4,9")
    assert sorted(ranks(5).train(data, "--label", "y", "--method", "lbfgs", "--l2", 0)["shard_rows"]) == [0, 0, 1, 1, 1]
    np.testing.assert_allclose(schuss.coefficients(["x"]), [1, 2], atol=1e-4)


def test_a_kind_that_only_the_last_rank_can_see(schuss, ranks):
    """Beyond the head of the file, a column of numbers turns out to be one of words."""
    x, y = amounts(120_000)
    grade = [str(row % 3) if row < 100_000 else "abc"[row % 3] for row in range(120_000)]
    call = (
        schuss.write("rows.csv", as_csv(numeric(x, y, grade=grade))),
        "--label",
        "y",
        "--method",
        "batch",
        "--passes",
        5,
    )
    schuss.train(*call, to="alone")
    assert ranks(2).train(*call)["rounds"]["profile"]["count"] == 1
    assert_same_model(schuss, "model", "alone")


def test_going_on_from_a_model_with_new_categories(schuss, ranks):
    schuss.train(schuss.write("old.csv", shop(500, users=10)), "--label", "bought", to="old")
    call = (schuss.write("new.csv", shop(1000, seed=1)), "--resume", "old", "--shards", 2)
    assert ranks(2).model_bytes(*call) == schuss.model_bytes(*call)


def test_eval_gives_the_metrics_and_the_skipped_rows_of_one_process(schuss, ranks):
    schuss.train(schuss.write("shop.csv", shop(500)), "--label", "bought")
    call = (schuss.write("test.csv", shop(3000, seed=1) + "oops,30,Bern,u1,fine,yes\n"), "--skip-bad-rows", "--json")
    alone, together = (runner.run("eval", "model", *call) for runner in (schuss, ranks(3)))
    assert "line 6002" in alone.stderr
    assert together.stderr == alone.stderr
    for metric in ("rows", "log_loss", "accuracy", "auc"):
        assert json.loads(together.stdout)[metric] == pytest.approx(json.loads(alone.stdout)[metric], rel=1e-6)


@pytest.mark.parametrize("fault", ["ragged", "third label"])
def test_bad_input_on_a_late_rank_ends_all_with_the_message_of_one_process(schuss, ranks, fault):
    x, y = answers(2000)
    lines = as_csv(numeric(x, np.sort(y))).splitlines(keepends=True)
    lines[1700] = "1,2\n" if fault == "ragged" else "1,2,3,7\n"
    call = ("train", schuss.write("rows.csv", "".join(lines)), "--label", "y", "--loss", "logistic", "-o", "model")
    message = schuss.fails(*call)
    assert "line 1701" in message
    together = ranks(4).fails(*call)
    assert message in together
    assert together.count("schuss: ") == 1
    assert schuss.files() == ["rows.csv"]


def test_a_damaged_file_on_another_rank_ends_all(schuss, ranks):
    schuss.write("parts/0.csv", as_csv(numeric(*amounts(100_000))))
    schuss.write("parts/1.csv.gz", gzip.compress(as_csv(numeric(*amounts(100_000))).encode(), 1)[:-100])
    assert "1.csv.gz: it is cut short" in ranks(2).fails("train", "parts", "--label", "y")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("train", "rows.csv", "--stream"), "not on a cluster"),
        (("train", "-"), "cannot share standard input"),
        (("curve", "rows.csv"), "only train and eval"),
    ],
)
def test_what_ranks_cannot_do_is_refused(schuss, ranks, call, message):
    schuss.write("rows.csv", "1,2\n2,3\n")
    assert message in ranks(2).fails(*call, status=2)


def test_without_the_module_one_process_runs_and_ranks_say_what_they_need(schuss):
    program = shutil.copy(PROGRAM, schuss.folder)
    call = [program, "train", schuss.folder / schuss.write("rows.csv", "1,2\n2,3\n3,5\n")]
    assert subprocess.run(call, capture_output=True).returncode == 0
    result = subprocess.run(call, capture_output=True, text=True, env=os.environ | {"OMPI_COMM_WORLD_SIZE": "2"})
    assert "several ranks need Open MPI" in result.stderr


@pytest.mark.parametrize("loss", ["a rank", "all to SIGTERM"])
def test_a_run_goes_on_from_its_checkpoint_on_fewer_ranks(schuss, ranks, loss):
    call = (schuss.write("shop.csv", shop(3000)), "--label", "bought", "--l2", 1e-4, "--passes", 300, "--merges", 4)
    expected = schuss.model_bytes(*call, "--shards", 3)
    (schuss.folder / "model").unlink()

    mpirun = ranks(3).start("train", *call, "-o", "model", "--checkpoint-every", "0s")
    while not (schuss.folder / "model.checkpoint").exists():
        assert mpirun.poll() is None
        time.sleep(0.005)
    processes = rank_processes(mpirun)
    if loss == "a rank":
        os.kill(processes[2], signal.SIGKILL)
        finish(mpirun, status=128 + signal.SIGKILL)
    else:
        for process in processes.values():
            os.kill(process, signal.SIGTERM)
        assert "--resume model.checkpoint" in finish(mpirun, status=1).stderr
    assert "model" not in schuss.files()

    resumer = ranks(2) if loss == "a rank" else schuss
    assert resumer.model_bytes(call[0], "--resume", "model.checkpoint") == expected


@pytest.mark.parametrize("name", ["adult", "reviews"])
def test_batch_results_on_real_tasks_agree_with_one_process(schuss, ranks, shared, name):
    label = json.loads((shared / "tasks" / "tasks.json").read_text())[name]["label"]
    train, test = (shared / "tasks" / f"{name}.{part}.csv.gz" for part in ("train", "test"))
    call = (schuss.write("train.csv", gzip.decompress(train.read_bytes())), "--label", label, *BATCH)
    schuss.train(*call)
    alone = schuss.evaluate(test)["log_loss"]
    ranks(3).train(*call)
    assert schuss.evaluate(test)["log_loss"] == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize(("encoding", "title"), [("utf-16", "Orders"), ("cp1252", "Orders"), ("utf-8", "Übersicht")])
def test_ranks_read_any_encoding_and_leave_out_a_footer(schuss, ranks, encoding, title):
    text = shop(4000) + "9,30,Évry,u1,good,no\n"  # the first letter beyond ASCII, in the last rank's part
    options = ("--label", "bought", "--shards", 2, "--passes", 1)
    schuss.train(schuss.write("clean.csv", text), *options, to="clean")
    data = schuss.write("data.csv", f"{title}\n{text}(4001 rows)\n".encode(encoding))
    assert ranks(2).train(data, *options)["rows"] == 4001
    assert schuss.inspect()["weights"] == schuss.inspect("clean")["weights"]


def test_ranks_on_two_hosts(schuss, ranks):
    namespace = ("unshare", "--user", "--map-root-user", "--net")
    probe = [*namespace, "ip", "link", "add", "here", "type", "veth", "peer", "name", "there"]
    if subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("this machine allows no network namespaces with virtual cables")
    call = (schuss.write("shop.csv", shop(3000)), "--label", "bought", "--shards", 2)
    expected = schuss.model_bytes(*call)
    result = ranks(2, launcher=(*namespace, Path(__file__).with_name("two_hosts.sh"), *MPIRUN)).run(
        "train", *call, "-o", "far"
    )
    assert int(result.stderr.rpartition("bytes over the cable:")[2]) > 100_000
    assert schuss.read("far") == expected
