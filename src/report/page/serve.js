// The live page of a server. It holds no data itself, and asks /status every second.

function servePage() {
  const MOST_RECENT = 600;
  const recent = [];
  let status = null;
  let token = sessionStorage.getItem("token") ?? "";

  const points = () => status?.trace.map(([x, y]) => ({ x, y })) ?? [];
  const costAxis = (data) => lossAxis(status ?? { loss: "the" }, 1, data.map((point) => point.y));
  const whole = chartCard("Convergence", "The moving cost of each row before it was learned.", () => {
    const data = points();
    const y = costAxis(data.slice(Math.floor(data.length / 20)));
    const marks = (status?.stream.changes ?? []).map(({ row }) => [{ x: row, y: y.min }, { x: row, y: y.max }, { x: row, y: NaN }]);
    const changes = marks.length > 0 ? [{ ...guide("change"), data: marks.flat() }] : [];
    return plot([line("moving cost", data, seriesColour(0)), ...changes], axis("rows"), y);
  });
  const lately = chartCard("Since this page opened", "The same cost, second by second.", () =>
    plot([line("moving cost", recent, seriesColour(1))], axis("seconds", { min: Math.floor(recent[0]?.x ?? 0) }), costAxis(recent)),
  );
  const main = document.getElementById("report");
  const show = (above, below = []) => {
    for (const node of [...main.children]) if (node !== whole && node !== lately) node.remove();
    main.prepend(...above.filter(Boolean));
    main.append(...below.filter(Boolean));
  };

  function stateBanner() {
    if (status.state === "refusing") return banner("bad", "Learning is refused", status.trouble, "Predictions go on.");
    if (status.state === "read-only") return banner("open", "Read-only", "This server predicts and learns nothing.");
    if (status.stream_rows === 0) return banner("open", "Waiting for rows", "Send some to /learn or /feedback.");
    return status.following_drift
      ? banner("open", "Following drift", "The rows change faster than the settled weights do.")
      : banner("good", "Learning", "The rows look steady.");
  }

  function draw() {
    const { stream } = status;
    const [name, lastLabel] = "rmse" in stream ? ["RMSE", stream.last_label_rmse] : ["Accuracy", stream.last_label_accuracy];
    const hasRows = status.stream_rows > 0;
    const changes = stream.changes.map(({ row, what, before, after }) => [number(row), what, number(before), number(after)]);
    show(
      [
        status.label && masthead({ kind: "serve", result: status }, "Predicting"),
        stateBanner(),
        tiles([
          ["Rows learned", number(status.rows)],
          ["Rows predicted", number(status.rows_predicted), `${number(status.pending_predictions)} kept for feedback`],
          ["Moving cost", number(status.cost), `over ${number(status.window)} rows`],
          ["Progressive loss", number(status.progressive_loss)],
          [name, number(hasRows ? (stream.rmse ?? stream.accuracy) : NaN), hasRows && `last label: ${number(lastLabel)}`],
        ]),
      ],
      [
        remarks({ warnings: status.warnings, notes: [] }),
        changes.length > 0 && card("Changes", "", table(["Near row", "What", "Before", "After"], changes.reverse(), [0, 2, 3])),
        status.label && columnsCard(status),
      ],
    );
    document.title = `schuss serve: ${status.label}`;
    drawFigures();
  }

  function askForToken() {
    const field = Object.assign(el("input"), { type: "password", ariaLabel: "Token", autocomplete: "off" });
    const form = el("form.controls", field, el("button", "Connect"));
    form.onsubmit = (event) => {
      event.preventDefault();
      token = field.value.trim();
      sessionStorage.setItem("token", token);
      poll();
    };
    show([wide(card("Token", token ? "That token is wrong." : "This server needs its token.", form))]);
    field.focus();
  }

  async function poll() {
    try {
      const response = await fetch("status?trace=true", { headers: token ? { Authorization: `Bearer ${token}` } : {} });
      if (response.status === 401) return askForToken();
      if (!response.ok) throw new Error((await response.json()).error);
      const last = status;
      status = await response.json();
      if (status.cost !== null) recent.push({ x: Math.round(performance.now() / 100) / 10, y: status.cost });
      if (recent.length > MOST_RECENT) recent.shift();
      // Drawing anew would lose a selection or a scrolled table, so an idle server leaves the page alone.
      if (["rows", "rows_predicted", "state"].some((key) => status[key] !== last?.[key])) draw();
      else lately.draw();
    } catch (error) {
      status = null;
      show([banner("bad", "No answer from the server", error.message, "The page keeps asking.")]);
    }
    setTimeout(poll, 1000);
  }

  setTimeout(poll);
  return [wide(whole), wide(lately)];
}
