// A match's chances as stacked areas: home from the top, away from the bottom, the draw between.
import { html, useMemo, useRef } from "../ui.js";
import { Chart, axis, colour, dot, edge } from "./chart.js";

/** Where each point lies along the match, never going back. A feed with no clock gets even steps. */
function positions(curve) {
  if (!curve.some(({ progress }) => progress > 0))
    return curve.map((_, index) => index / Math.max(20, curve.length - 1));
  let last = -1;
  return curve.map(({ progress }) => (last = Math.max(last + 1e-4, progress ?? 0)));
}

function mark(plot, { kind, side, index }) {
  const x = plot.data[0][index];
  const y = side === "home" ? 1 : 0;
  if (kind === "red") {
    const unit = uPlot.pxRatio;
    plot.ctx.save();
    plot.ctx.fillStyle = colour("card");
    plot.ctx.fillRect(
      plot.valToPos(x, "x", true) - 3 * unit,
      plot.valToPos(y, "y", true) - 5 * unit,
      7 * unit,
      10 * unit,
    );
    plot.ctx.restore();
  } else {
    const [fill, stroke] = kind === "goal" ? [side, "surface"] : ["surface", "muted"];
    dot(plot, { x, y, radius: kind === "goal" ? 5 : 3.5, fill: colour(fill), stroke: colour(stroke) });
  }
}

export function WinChart({ curve, events, label, onPoint }) {
  const marks = useRef();
  marks.current = events;
  const data = useMemo(() => {
    const borders = [curve.map(({ p_home }) => 1 - p_home), curve.map(({ p_away }) => p_away)];
    return [positions(curve), ...borders, ...borders];
  }, [curve]);
  const area = (side, fillTo) => ({
    stroke: () => colour(side),
    fill: () => colour(side, 0.26),
    fillTo,
    width: 1.75,
    points: { show: false },
  });
  const options = () => ({
    padding: [6, 6, 6, 6],
    scales: { x: { time: false, range: (_, low, high) => [0, Math.max(1, high)] }, y: { range: [0, 1] } },
    axes: [
      axis({ size: 0, splits: () => [0, 0.5, 1], values: () => [] }),
      axis({ size: 0, splits: () => [0, 0.5, 1], values: () => [] }),
    ],
    series: [{}, edge(), edge(), area("home", 1), area("away", 0)],
    bands: [{ series: [1, 2], fill: () => colour("draw", 0.45) }],
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: {
      draw: [(plot) => marks.current.forEach((event) => mark(plot, event))],
      setCursor: [(plot) => onPoint(plot.cursor.idx)],
    },
  });
  return html`<${Chart} kind="win" label=${label} options=${options} data=${data} />`;
}
