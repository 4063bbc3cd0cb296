// Small pieces that several panels share.
import { apiUrl } from "../api.js";
import { members, percent } from "../format.js";
import { link } from "../route.js";
import { html } from "../ui.js";

export function Panel({ id, title, hint, tools, csv, children }) {
  return html`
    <section class="panel" id=${id} aria-labelledby="${id}-title">
      <header>
        <h2 id="${id}-title">${title}</h2>
        <span class="hint">${hint}</span>
        ${tools}
        ${csv && html`<a class="csv" href=${apiUrl(`${csv[0]}.csv`, csv[1])} aria-label="${title} as CSV" download>CSV</a>`}
      </header>
      ${children}
    </section>
  `;
}

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

export const Side = ({ league, side }) =>
  members(side).map(
    (team, index) =>
      html`${index ? " + " : ""}<a href=${link({ league, team })} title=${team}><bdi>${team}</bdi></a>`,
  );

export const Facts = ({ facts }) => html`
  <dl class="facts">
    ${Object.entries(facts).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>
`;

export function Movement({ change }) {
  if (change == null) return html`<span class="muted">–</span>`;
  const size = Math.abs(change).toFixed(1);
  if (size === "0.0") return html`<span class="muted">0.0</span>`;
  const [way, arrow] = change > 0 ? ["up", "▲"] : ["down", "▼"];
  return html`<span class="movement ${way}"><span role="img" aria-label=${way}>${arrow}</span> ${size}</span>`;
}

const OUTCOMES = ["home", "draw", "away"];

/** Home, draw and away as one bar. */
export function Chances({ chances }) {
  const shares = OUTCOMES.map((outcome) => [outcome, chances[`p_${outcome}`]]).filter(
    ([, share]) => share > 0.001,
  );
  const label = shares.map(([outcome, share]) => `${outcome} ${percent(share)}`).join(", ");
  return html`
    <div class="chances" role="img" aria-label=${label} title=${label}>
      ${shares.map(
        ([outcome, share]) =>
          html`<span class=${outcome} style=${{ flexGrow: share }}>${share >= 0.14 && Math.round(100 * share)}</span>`,
      )}
    </div>
  `;
}
