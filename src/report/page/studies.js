// The reports of `schuss curve` and `schuss compare`.

/** Far above the baseline, one point would flatten all others. */
function lossesInView(losses, baseline, reached) {
  const top = Math.max(baseline, reached);
  return losses.filter((loss) => loss <= top + 0.3 * Math.abs(top));
}

function studyTiles({ rows, seconds, validation }, ...more) {
  return tiles([
    ["Rows", number(rows), "parsed once"],
    ["Time", `${number(seconds, 3)} s`, "with reading"],
    ["Measured on", number(validation.rows), validation.measured_on],
    ...more,
  ]);
}

function learningCurveCard(result) {
  const { points, baseline_loss: baseline } = result;
  let sign = 1;
  const configure = () => {
    const xs = points.map((point) => point.rows);
    const series = (name) =>
      points.map((point) => ({ x: point.rows, y: sign * point[`${name}_loss`], error: point[`${name}_error`] }));
    const losses = points.flatMap((point) => [point.train_loss - point.train_error, point.validation_loss]);
    const datasets = [
      line("Validation", series("validation"), seriesColour(1)),
      line("Training", series("train"), seriesColour(0)),
      level("Constant baseline", sign * baseline, xs),
    ];
    const heights = lossesInView([...losses, baseline], baseline, points.at(-1).validation_loss);
    const across = axis("training rows", { type: "logarithmic", min: xs[0] / 1.2, max: xs.at(-1) * 1.2 });
    return plot(datasets, across, lossAxis(result, sign, heights));
  };
  const controls = likelihoodSwitcher(result, (chosen) => {
    sign = chosen;
    node.draw();
  });
  const caption = "On nested random samples. Bars are one standard error.";
  const node = chartCard("Learning curve", caption, configure, controls);
  return wide(node);
}

function curvePage(report) {
  const { result } = report;
  const last = result.points.at(-1);
  const withError = (point, name) => `${number(point[`${name}_loss`])} ± ${number(point[`${name}_error`], 2)}`;
  const cells = (point) => [number(point.rows), withError(point, "train"), withError(point, "validation"), point.fits];
  const rows = result.points.map(cells);
  const helps = result.more_data_helps;
  const [tone, headline] = helps ? ["open", "More rows would help"] : ["good", "These rows are enough"];
  return [
    masthead(report, "Learning curve for"),
    banner(tone, headline, `${result.finding} ${result.enough}`, result.advice),
    studyTiles(
      result,
      ["Validation loss", number(last.validation_loss), `baseline ${number(result.baseline_loss)}`],
      ["Training loss", number(last.train_loss), `at ${number(last.rows)} rows`],
      ["Within 1%", number(result.fewest_rows), "rows"],
    ),
    learningCurveCard(result),
    remarks(result),
    wide(card("Samples", "", table(["Rows", "Training loss", "Validation loss", "Fits"], rows, [0, 1, 2, 3]))),
    columnsCard(result),
    commandCard(report),
  ];
}

function raceCard(result, x, caption) {
  const { runs, mark, baseline_loss: baseline } = result;
  const points = runs.flatMap((run) => run.points);
  let sign = 1;
  const configure = () => {
    const xs = points.map((point) => point[x]);
    const datasets = runs.map((run, i) => {
      const data = run.points.map((point) => ({ x: point[x], y: sign * point.loss }));
      return line(run.name, data, seriesColour(i), { borderDash: [[], [8, 3], [2, 3]][Math.floor(i / 8)] });
    });
    datasets.push(level("Mark", sign * mark, xs));
    const heights = lossesInView([...points.map((point) => point.loss), mark], baseline, mark);
    const across = axis(x, { type: "logarithmic", min: Math.min(...xs) / 1.2, max: Math.max(...xs) * 1.2 });
    return plot(datasets, across, lossAxis(result, sign, heights));
  };
  const controls = likelihoodSwitcher(result, (chosen) => {
    sign = chosen;
    node.draw();
  });
  const node = chartCard(`By ${x}`, caption, configure, controls);
  node.frame.classList.add("tall");
  return node;
}

function comparePage(report) {
  const { result } = report;
  const rows = result.runs.map((run) => [
    run.name,
    number(run.loss_after_one_pass, 5),
    run.diverged ? "diverged" : number(run.points.at(-1).loss, 5),
    number(run.passes_to_mark, 3),
    number(run.seconds_to_mark, 2),
  ]);
  const headings = ["Descent", "After one pass", "At the end", "Passes to the mark", "Seconds to it"];
  const hasPoints = result.runs.some((run) => run.points.length > 0);
  return [
    masthead(report, "Descents compared on"),
    banner(result.runs.every((run) => run.diverged) ? "bad" : "good", "Which descent?", result.finding, result.advice),
    studyTiles(result, ["Mark", number(result.mark, 5), `baseline ${number(result.baseline_loss)}`]),
    hasPoints && raceCard(result, "passes", "The validation loss against the rows seen."),
    hasPoints && raceCard(result, "seconds", "The same losses against the time of descent alone."),
    remarks(result),
    wide(card("Results", "The mark is reached within 0.1%.", table(headings, rows, [1, 2, 3, 4]))),
    columnsCard(result),
    commandCard(report),
  ];
}
