// The chart of a training run's cost.

function tracePoints(series) {
  return series.map(([rows, passes, seconds, cost, mean, weight]) => ({ rows, passes, seconds, cost, mean, weight }));
}

/** The mean over at least the last `width` rows. It is exact, since the points' own means cover every row once. */
function smoothed(steps, width) {
  const rowsBefore = (i) => (i > 0 ? steps[i - 1].rows : 0);
  return steps.map((point, last) => {
    let first = last + 1;
    let sum = 0;
    let weight = 0;
    while (first > 0 && point.rows - rowsBefore(first) < width) {
      first--;
      sum += steps[first].mean * steps[first].weight;
      weight += steps[first].weight;
    }
    return { ...point, cost: sum / weight };
  });
}

/** The run's own window, then doublings of it up to a third of the rows. */
function smoothingWidths(steps, window) {
  const widths = [window];
  for (let width = 2 * window; width <= steps.at(-1).rows / 3; width *= 2) {
    if (width >= steps[0].rows) widths.push(width);
  }
  return widths;
}

function smoothingSlider(widths, start, onWidth) {
  const text = el("output");
  const input = Object.assign(el("input"), { type: "range", min: 0, max: widths.length - 1, value: start });
  const show = () => (text.textContent = counted(widths[input.value], "row"));
  input.oninput = () => {
    show();
    onWidth(widths[input.value]);
  };
  show();
  return el("label.slider", "Smoothing", input, text);
}

function convergenceCard({ trace, result }) {
  const [steps, batches, validation] = [trace.steps, trace.batches, trace.validation].map(tracePoints);
  const all = [...steps, ...batches];
  const widths = steps.length > 0 ? smoothingWidths(steps, trace.window) : [];
  const start = Math.max(0, widths.findLastIndex((width) => width <= steps.at(-1).rows / 50));
  const costs = all.map((point) => point.cost).filter(Number.isFinite);
  // On a linear axis, the passes of a finish would squeeze the descent into a corner.
  const view = { x: "rows", isLog: steps.length > 0 && batches.length > 0, sign: 1, width: widths[start] };
  const spansDecades = Math.min(...costs) > 0 && Math.max(...costs) > 100 * Math.min(...costs);

  const configure = () => {
    const xy = (points) => points.map((point) => ({ x: point[view.x], y: view.sign * point.cost }));
    const datasets = [];
    const isSmoothed = view.width > trace.window;
    if (isSmoothed) {
      const label = `Mean of the last ${number(view.width)} rows`;
      datasets.push(line(label, xy(smoothed(steps, view.width)), seriesColour(0), { order: 2, pointRadius: 0 }));
    }
    if (steps.length > 0) {
      const faint = isSmoothed && { borderWidth: 1, pointRadius: 0 };
      const color = faded(seriesColour(0), isSmoothed ? 0.28 : 1);
      datasets.push(line(`Mean of the last ${counted(trace.window, "row")}`, xy(steps), color, { order: 3, ...faint }));
    }
    if (batches.length > 0) {
      const label = result.settings.method === "batch" ? "Batch descent, all rows" : "L-BFGS, all rows";
      datasets.push(line(label, xy(batches), seriesColour(2), { order: 1 }));
    }
    if (validation.length > 0) {
      const dots = validation.length <= 40 && { pointRadius: 5, pointStyle: "rectRot", clip: 8 };
      datasets.push(line("Validation", xy(validation), seriesColour(1), { order: 0, ...dots }));
    }
    const xs = [...all, ...validation].map((point) => point[view.x]).filter((x) => x > 0);
    datasets.push(level("Constant baseline", view.sign * trace.baseline, xs));

    const across = { type: view.isLog ? "logarithmic" : "linear", min: Math.min(...xs), max: Math.max(...xs) };
    const heights = [...costs, ...validation.map((point) => point.cost), trace.baseline];
    const up = spansDecades && view.sign > 0 ? { type: "logarithmic", min: undefined, max: undefined } : {};
    return plot(datasets, axis(view.x, across), lossAxis(result, view.sign, heights, up));
  };

  const change = (changes) => {
    Object.assign(view, changes);
    node.draw();
  };
  const scales = view.isLog ? { log: "Log", linear: "Linear" } : { linear: "Linear", log: "Log" };
  const caption = [
    steps.length > 0 && "Each row's cost is taken before the model learns from it.",
    steps.at(-1)?.passes > 1 && "After the first pass the rows are no longer new, which flatters the cost.",
    batches.length > 0 && "The cost over all rows includes the penalty.",
  ];
  const node = chartCard("Convergence", caption.filter(Boolean).join(" "), configure, [
    switcher("Horizontal axis", { rows: "Rows", passes: "Passes", seconds: "Seconds" }, (x) => change({ x })),
    switcher("Scale", scales, (key) => change({ isLog: key === "log" })),
    ...likelihoodSwitcher(result, (sign) => change({ sign })),
    widths.length > 1 && smoothingSlider(widths, start, (width) => change({ width })),
  ]);
  return wide(node);
}
