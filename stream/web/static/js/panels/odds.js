import { useApi } from "../api.js";
import { count, percent } from "../format.js";
import { html } from "../ui.js";
import { Empty, Panel, Side } from "./parts.js";

const columnsOf = ({ top, relegated }) => [
  { field: "p_title", name: "Title", tone: "home" },
  { field: "p_top", name: `Top ${top}`, tone: "home" },
  ...(relegated ? [{ field: "p_relegation", name: `Last ${relegated}`, tone: "away" }] : []),
];

export function SeasonOdds({ league }) {
  const query = { league: league.league };
  const running = league.upcoming.length + league.live.length > 0;
  const { data, error } = useApi("odds", running && query, league.version);
  if (!running) return null;
  const row = (odds) => html`
    <tr key=${odds.team}>
      <th scope="row" class="name"><${Side} league=${league.league} side=${odds.team} /></th>
      <td>${odds.points}<small> → ${Math.round(odds.expected_points)}</small></td>
      ${columnsOf(data).map(
        ({ field, tone }) =>
          html`<td class="heat ${tone}" style=${{ "--chance": String(odds[field]) }}>
            ${odds[field] ? percent(odds[field]) : html`<span class="muted">–</span>`}
          </td>`,
      )}
    </tr>
  `;
  return html`
    <${Panel} id="odds" title="Season odds" hint=${data && `${count(data.remaining)} matches left`} csv=${data && ["odds", query]}>
      ${
        data
          ? html`<table>
            <thead>
              <tr>
                <th class="name">Team</th>
                <th class="points" title="Points now, and expected at the end">Points</th>
                ${columnsOf(data).map(({ name }) => html`<th class="heat">${name}</th>`)}
              </tr>
            </thead>
            <tbody>${data.teams.slice(0, 40).map(row)}</tbody>
          </table>`
          : html`<${Empty}>${error ?? "Simulating…"}<//>`
      }
    <//>
  `;
}
