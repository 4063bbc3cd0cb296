import { html, useState } from "../ui.js";
import { Empty, Movement, Panel, Side } from "./parts.js";

const SHORT = 24;
const LONG = 100; // Half of what the page holds, so that those who drop out have successors.
const IDLE_MS = 2 * 365 * 86400e3;

/** Leaves out retired players and clubs that have left. */
function active(ratings) {
  const latest = Math.max(...ratings.map(({ time }) => Date.parse(time)));
  return ratings.filter(({ time }) => latest - Date.parse(time) < IDLE_MS);
}

export function Ratings({ league }) {
  const [long, setLong] = useState(false);
  const rows = long ? league.ratings.slice(0, LONG) : active(league.ratings).slice(0, SHORT);
  const low = Math.min(...rows.map(({ rating, sd }) => rating - sd));
  const high = Math.max(...rows.map(({ rating, sd }) => rating + sd));
  const share = (points) => `${(100 * points) / (high - low || 1)}%`;
  const uncertain = rows.some(({ sd }) => sd != null);
  const row = ({ team, rating, sd, change }, index) => html`
    <tr key=${team}>
      <td class="rank">${index + 1}</td>
      <th scope="row" class="name"><${Side} league=${league.league} side=${team} /></th>
      <td class="range" aria-hidden="true">
        <div>
          <span style=${{ left: share(rating - sd - low), width: share(2 * sd) }}></span>
          <i style=${{ left: share(rating - low) }}></i>
        </div>
      </td>
      <td><b>${Math.round(rating)}</b>${sd != null && html`<small> ±${Math.round(sd)}</small>`}</td>
      <td><${Movement} change=${change} /></td>
    </tr>
  `;
  const csv = ["ratings", { league: league.league, limit: 10000 }];
  return html`
    <${Panel} id="ratings" title="Ratings" hint=${uncertain && "± one standard deviation"} csv=${csv}>
      ${
        rows.length
          ? html`<table>
            <thead>
              <tr>
                <th class="rank">#</th>
                <th class="name">Team</th>
                <td class="range" aria-hidden="true"></td>
                <th class="rating">Rating</th>
                <th class="change">Change</th>
              </tr>
            </thead>
            <tbody>${rows.map(row)}</tbody>
          </table>`
          : html`<${Empty}>Ratings appear with the first result.<//>`
      }
      ${
        (long || league.ratings.length > rows.length) &&
        html`<button class="more" onClick=${() => setLong(!long)}>${long ? "Show fewer" : "Show more"}</button>`
      }
    <//>
  `;
}
