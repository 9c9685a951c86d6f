// The report of `schuss tune`.

function searchCard({ leaderboard, metric }) {
  const finished = leaderboard.filter((entry) => entry.loss !== null);
  const caption = "Each candidate when it finished. Those far above the default run are out of view.";
  const node = chartCard("The search", caption, () => {
    const datasets = ["linear", "fm", "mlp"].map((model, i) => {
      const entries = finished.filter((entry) => entry.model === model);
      const data = entries.map((entry) => ({ x: entry.ended, y: entry.loss, options: entry.options.join(" ") }));
      return line(model, data, seriesColour(i), { showLine: false, pointRadius: 4 });
    });
    const usual = finished.find((entry) => entry.default) ?? finished.at(-1);
    const lowest = finished[0].loss;
    const times = [0, ...finished.map((entry) => entry.ended)];
    const losses = finished.map((entry) => entry.loss).filter((loss) => loss <= 1.1 * usual.loss + (usual.loss - lowest) / 2);
    const shown = datasets.filter(({ data }) => data.length > 0);
    if (usual.default) shown.push(level("Default run", usual.loss, times));
    const chart = plot(shown, axis("seconds", { min: 0 }), axis(metric.replace("_", " "), boundsOf(losses)));
    chart.options.plugins.tooltip.callbacks.label = ({ raw }) => ` ${number(raw.y, 5)} ${shortened(raw.options ?? "", 80)}`;
    return chart;
  });
  return wide(node);
}

function leaderboardCard({ leaderboard, metric }) {
  const rows = leaderboard.map((entry) => [
    entry.best && el("span.pill", "kept"),
    number(entry.loss, 5),
    number(entry.rows),
    number(entry.seconds, 2),
    entry.options.length > 0 ? withFlags(entry.options.join(" ")) : "the default run",
    entry.reason || (entry.side_by_side > 1 && `one of ${entry.side_by_side} side by side`),
  ]);
  const headings = ["", METRIC_NAMES[metric] ?? capitalised(metric.replace("_", " ")), "Rows", "Seconds", "Options", ""];
  const caption = "Added to those given, a line's options repeat it with schuss train.";
  return wide(card("Leaderboard", caption, table(headings, rows, [1, 2, 3])));
}

function tunePage(report) {
  const { result } = report;
  const best = result.leaderboard.find((entry) => entry.best);
  const usual = result.leaderboard.find((entry) => entry.default);
  return [
    masthead(report, "Search for a model of"),
    banner("good", best.default ? "The default run" : "The best candidate", result.finding, result.command),
    tiles([
      ["Candidates", number(result.leaderboard.length), "from one parse"],
      ["Time", `${number(result.seconds, 3)} s`, "with reading"],
      ["Best", number(best.loss, 5), usual && `default run ${number(usual.loss, 5)}`],
      ["Judged on", number(result.judged_rows), "rows"],
    ]),
    searchCard(result),
    leaderboardCard(result),
    remarks(result),
    ...modelCards(report),
    columnsCard(result),
    commandCard(report),
  ];
}
