// Joins uPlot to the page: its size, its theme and its life.
import { html, useEffect, useRef } from "../ui.js";

let colours = new Map();
addEventListener("themechange", () => (colours = new Map()));

/** A colour from the style sheet, resolved for the current theme, since a canvas cannot read variables. */
export function colour(name, opacity = 1) {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(document.createElement("span"));
    probe.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(name).replace(")", `, ${opacity})`);
}

export const axis = (settings) => ({
  stroke: () => colour("muted"),
  font: "11px Inter, system-ui, sans-serif",
  labelFont: "11px Inter, system-ui, sans-serif",
  grid: { stroke: () => colour("line"), width: 1 },
  ticks: { show: false },
  ...settings,
});

/** A series that is not drawn, and only bounds a band. */
export const edge = () => ({ width: 0, points: { show: false } });

/** `options` is called once. `data` is in uPlot's form, and should keep its identity until it changes. */
export function Chart({ kind, label, options, data }) {
  const box = useRef();
  const plot = useRef();
  useEffect(() => {
    const element = box.current;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const chart = new uPlot({ legend: { show: false }, ...options(), ...size() }, data, element);
    const observer = new ResizeObserver(() => chart.setSize(size()));
    const repaint = () => chart.redraw();
    observer.observe(element);
    addEventListener("themechange", repaint);
    plot.current = chart;
    return () => {
      removeEventListener("themechange", repaint);
      observer.disconnect();
      chart.destroy();
    };
  }, []);
  useEffect(() => plot.current.setData(data), [data]);
  return html`<div class="chart ${kind}" ref=${box} role="img" aria-label=${label}></div>`;
}

/** Draws a circle at a point given in the chart's own units. */
export function dot(plot, { x, y, radius, fill, stroke }) {
  const { ctx } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.setLineDash([]);
  ctx.arc(plot.valToPos(x, "x", true), plot.valToPos(y, "y", true), radius * uPlot.pxRatio, 0, 2 * Math.PI);
  Object.assign(ctx, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.5 * uPlot.pxRatio });
  ctx.fill();
  ctx.stroke();
  ctx.restore();
}
