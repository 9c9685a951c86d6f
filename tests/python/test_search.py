import pickle

import numpy as np
import pandas as pd
from sklearn.base import clone

import schuss


def test_the_best_comes_back_fitted_and_its_keywords_repeat_it(rng):
    frame = pd.DataFrame(
        {"x": rng.uniform(-2, 2, 500), "a": rng.choice(["p", "q"], 500), "b": rng.choice(["p", "q"], 500)}
    )
    y = np.cos(2 * frame.x) + (frame.a == frame.b) + rng.normal(size=500) / 10
    tuned = schuss.tune(frame.assign(y=y), label="y", model="linear", time="10m")
    board = pickle.loads(pickle.dumps(tuned)).leaderboard_
    assert board.keywords["cross"][0] == "a,b"
    assert tuned.score(frame, y) > 0.98
    assert [line.keywords for line in board.leaderboard if line.default] == [{}]

    again = schuss.train(frame.assign(y=y), label="y", model="linear", **board.keywords)
    np.testing.assert_array_equal(again.predict(frame), tuned.predict(frame))
    np.testing.assert_array_equal(clone(tuned).fit(frame.assign(y=y)).predict(frame), tuned.predict(frame))
    assert "<svg" in board._repr_html_()
    assert "default run" in repr(board)
