// Chart.js in the page's colours. A chart is a function that gives its configuration, and is simply drawn anew when
// a control or the colour scheme changes.

const figures = [];

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(index) {
  return colour(`series-${(index % 8) + 1}`);
}

/** `hex` has six digits. */
function faded(hex, opacity) {
  return hex + Math.round(255 * opacity).toString(16).padStart(2, "0");
}

function axis(title, options = {}) {
  const isLog = options.type === "logarithmic";
  return {
    type: "linear",
    title: { display: true, text: title },
    grid: { color: colour("grid"), borderColor: colour("border"), tickColor: "transparent" },
    ticks: { callback: shortNumber, maxTicksLimit: 8, maxRotation: 0, autoSkipPadding: 14, includeBounds: false },
    ...(isLog && { afterBuildTicks: (scale) => (scale.ticks = logTicks(scale.min, scale.max)) }),
    ...options,
  };
}

/** The powers of ten in a range, and twice and five times those if they are few. */
function logTicks(low, high) {
  const digits = high / low > 300 ? [1] : [1, 2, 5];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high) && power > -300; power++) {
    ticks.push(...digits.map((digit) => ({ value: Number(`${digit}e${power}`) })));
  }
  return ticks.filter(({ value }) => value >= low && value <= high);
}

/** Bounds for an axis that show these values with a margin. */
function boundsOf(values) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const margin = 0.06 * (high - low || Math.abs(high) || 1);
  return finite.length > 0 ? { min: low >= 0 ? Math.max(0, low - margin) : low - margin, max: high + margin } : {};
}

function line(label, data, color, options = {}) {
  const dots = data.length <= 40 ? 2.5 : 0;
  const style = { borderColor: color, backgroundColor: color, borderWidth: 2, borderJoinStyle: "round" };
  return { label, data, showLine: true, pointRadius: dots, ...style, ...options };
}

function guide(label, from, to) {
  return line(label, [from, to], colour("muted"), { borderDash: [5, 4], borderWidth: 1.25, pointRadius: 0, order: 9 });
}

function level(label, y, xs) {
  return guide(label, { x: Math.min(...xs), y }, { x: Math.max(...xs), y });
}

/** Draws a bar of `error` above and below each point that has one. */
const errorBars = {
  id: "errorBars",
  afterDatasetDraw({ ctx, scales, chartArea, data }, { index }) {
    const dataset = data.datasets[index];
    ctx.save();
    Chart.helpers.clipArea(ctx, { ...chartArea, left: chartArea.left - 4, right: chartArea.right + 4 });
    Object.assign(ctx, { strokeStyle: dataset.borderColor, lineWidth: 1.25 });
    ctx.beginPath();
    for (const point of dataset.data.filter((candidate) => candidate.error > 0)) {
      const x = scales.x.getPixelForValue(point.x);
      const ends = [-1, 1].map((side) => scales.y.getPixelForValue(point.y + side * point.error));
      ctx.moveTo(x, ends[0]);
      ctx.lineTo(x, ends[1]);
      for (const y of ends) {
        ctx.moveTo(x - 3, y);
        ctx.lineTo(x + 3, y);
      }
    }
    ctx.stroke();
    Chart.helpers.unclipArea(ctx);
    ctx.restore();
  },
};

/** A saved image would otherwise be transparent. */
const background = {
  id: "background",
  beforeDraw({ ctx, width, height }) {
    ctx.save();
    ctx.fillStyle = colour("card");
    ctx.fillRect(0, 0, width, height);
    ctx.restore();
  },
};

function plot(datasets, x, y) {
  const label = ({ dataset, raw }) => ` ${dataset.label}: ${number(raw.y, 5)} at ${number(raw.x)}`;
  return {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x, y },
      interaction: { mode: "nearest", intersect: false },
      plugins: {
        legend: {
          position: "bottom",
          labels: { boxWidth: 16, boxHeight: 1, padding: 14, sort: (a, b) => a.datasetIndex - b.datasetIndex },
        },
        tooltip: { callbacks: { label } },
      },
    },
    plugins: [errorBars],
  };
}

/** A card with a chart. Its `draw` calls `configure` again. */
function chartCard(title, caption, configure, controls = []) {
  const canvas = el("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${title}. ${caption}`);
  const frame = el("div.chart", canvas);
  const node = card(title, caption, controls.length > 0 && el("div.controls", controls), frame);
  const download = `${title.toLowerCase().replaceAll(" ", "-")}.png`;
  const save = button("Save image", () => Object.assign(el("a"), { href: canvas.toDataURL(), download }).click());
  node.firstChild.append(save);

  const draw = () => {
    Chart.getChart(canvas)?.destroy();
    const configuration = configure();
    new Chart(canvas, { ...configuration, plugins: [background, ...(configuration.plugins ?? [])] });
  };
  figures.push(draw);
  return Object.assign(node, { draw, frame });
}

function drawFigures() {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: colour("muted") });
  Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio);
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const draw of figures) draw();
}
