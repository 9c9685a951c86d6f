"""The textbook's losses and descent, in double precision."""

import numpy as np


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def cost_and_slope(loss, scores, y, parameter=None):
    """Of each row. Scores have a column for each output."""
    if loss == "softmax":
        logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return -logs[np.arange(len(y)), y], np.exp(logs) - np.eye(scores.shape[1])[y]
    h = scores[:, 0]
    error, sign = h - y, 2 * y - 1
    match loss:
        case "squared":
            cost, slope = error**2 / 2, error
        case "logistic":
            cost, slope = np.logaddexp(0, -sign * h), 1 / (1 + np.exp(-h)) - y
        case "hinge":
            cost, slope = np.maximum(0, 1 - sign * h), -sign * (sign * h < 1)
        case "huber":
            slope = np.clip(error, -parameter, parameter)
            cost = slope * (error - slope / 2)
        case "quantile":
            slope = (error > 0) - parameter
            cost = slope * error
        case "poisson":
            cost, slope = y * (np.log(np.maximum(y, 1e-30)) - h) + np.exp(h) - y, np.exp(h) - y
    return cost, slope[:, None]


def descend(x, y, loss, rate, batch=1, passes=1, decay=None, l1=0, l2=0, weights=None, parameter=None):
    """Returns the intercept and the weights as rows, and the first pass's mean cost.

    A row's weight lengthens its step, except in a full batch, whose gradient is that of the weighted mean.
    """
    x = with_ones(x)
    weights = np.ones(len(y)) if weights is None else weights
    w = np.zeros((x.shape[1], y.max() + 1 if loss == "softmax" else 1))
    costs = []
    for t, first in enumerate(list(range(0, len(y), batch)) * passes):
        rows = slice(first, first + batch)
        cost, slope = cost_and_slope(loss, x[rows] @ w, y[rows], parameter)
        costs.extend(cost)
        step = rate * decay / (decay + t) if decay else rate
        w[1:] *= 1 - step * l2
        w -= step * x[rows].T @ (slope * weights[rows, None]) / (weights.sum() if batch == len(y) else len(cost))
        w[1:] -= np.clip(w[1:], -step * l1, step * l1)
    return w.squeeze(), np.average(costs[: len(y)], weights=weights)


def least_squares(x, y):
    return np.linalg.lstsq(with_ones(x), y, rcond=None)[0]


def read_vw_line(line):
    """By the rules of VW's "Input format" page: label, importance, base, tag and a value for each feature's name."""
    start, *namespaces = line.split("|")
    words = start.split()
    has_tag = bool(words) and (not start[-1].isspace() or words[-1].startswith("'"))
    tag = words.pop().removeprefix("'") if has_tag else ""
    label, importance, base = words + [None, "1", "0"][len(words) :]
    features = {}
    for namespace in namespaces:
        items = namespace.split()
        space, _, scale = (items.pop(0) if namespace[:1].strip() else "").partition(":")
        unnamed = 0
        while items:
            name, colon, text = items.pop(0).partition(":")
            text = items.pop(0) if colon and not text else text or "1"
            if not name:
                name, unnamed = str(unnamed), unnamed + 1
            try:
                value = float(text) * float(scale or 1)
            except ValueError:
                name, value = f"{name}={text}", 1.0
            name = f"{space}^{name}" if space else name
            features[name] = features.get(name, 0) + value
    return label, float(importance), float(base), tag, features
