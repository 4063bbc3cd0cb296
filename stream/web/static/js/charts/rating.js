import { date } from "../format.js";
import { html, useMemo, useState } from "../ui.js";
import { Chart, axis, colour, edge } from "./chart.js";

const YEAR_SECONDS = 365.25 * 86400;
const CURVES = [
  { name: "Live", tone: "home", mean: "rating", sd: "sd" },
  { name: "Smoothed", tone: "away", mean: "smoothed", sd: "smoothed_sd" },
];

const seconds = ({ time }) => Date.parse(time) / 1000;

/** The last point at each time, within the span. */
function visible(points, years) {
  const from = seconds(points.at(-1)) - years * YEAR_SECONDS;
  return points.filter((point, index) => seconds(point) >= from && point.time !== points[index + 1]?.time);
}

/** Each curve is three series: its mean, and the top and bottom of its band. */
const columns = (points) => [
  points.map(seconds),
  ...CURVES.flatMap(({ mean, sd }) =>
    [0, 1, -1].map((sds) =>
      points.map((point) => (point[mean] == null ? null : point[mean] + sds * (point[sd] ?? 0))),
    ),
  ),
];

export function RatingChart({ points, years, team }) {
  const [pointed, setPointed] = useState(null);
  const shown = useMemo(() => visible(points, years), [points, years]);
  const data = useMemo(() => columns(shown), [shown]);
  const options = () => ({
    padding: [10, 12, 0, 0],
    axes: [axis({ size: 44, space: 70 }), axis({ size: 44, values: (_, splits) => splits.map(String) })],
    series: [
      {},
      ...CURVES.flatMap(({ tone }) => [
        { stroke: () => colour(tone), width: 2, points: { show: (plot) => plot.data[0].length < 30 } },
        edge(),
        edge(),
      ]),
    ],
    bands: CURVES.map(({ tone }, index) => ({
      series: [3 * index + 2, 3 * index + 3],
      fill: () => colour(tone, 0.14),
    })),
    cursor: { y: false, points: { show: false } },
    hooks: { setCursor: [(plot) => setPointed(plot.cursor.idx)] },
  });
  const point = shown[pointed] ?? shown.at(-1);
  return html`
    <p class="legend">
      <span>${date(point.time)}</span>
      ${CURVES.filter(({ mean }) => point[mean] != null).map(
        ({ name, tone, mean, sd }) => html`
          <span class="key ${tone}">
            ${name} <b>${Math.round(point[mean])}</b>${point[sd] != null && ` ±${Math.round(point[sd])}`}
          </span>
        `,
      )}
    </p>
    <${Chart} kind="rating" label="${team}'s rating over time" options=${options} data=${data} />
  `;
}
