import { ending, percent, score, when } from "../format.js";
import { html } from "../ui.js";
import { Chances, Empty, Panel, Side } from "./parts.js";

const UPSET_BELOW = 0.25;

function Row({ match, note, children }) {
  const side = (name) => html`
    <span class="name ${match.winner === name ? "winner" : ""}"><${Side} league=${match.league} side=${match[name]} /></span>
  `;
  return html`
    <li data-match=${match.match_id}>
      <div class="who">
        <div class="versus">${side("home")}<span class="muted">v</span>${side("away")}</div>
        <div class="when">${when(match.time)}${note && ` · ${note}`}</div>
      </div>
      ${children}
    </li>
  `;
}

function expectation(match) {
  if (match.status === "live") return `Live ${score(match)}`;
  if (match.expected_home_score == null) return null;
  return `expected ${match.expected_home_score.toFixed(1)}–${match.expected_away_score.toFixed(1)}`;
}

export const Fixtures = ({ matches, download }) => html`
  <${Panel} id="fixtures" title="Coming up" hint="chances, %" csv=${download && ["matches", download]}>
    ${
      matches.length
        ? html`<ol class="matches">
          ${matches.map(
            (match) => html`
              <${Row} key=${match.match_id} match=${match} note=${expectation(match)}><${Chances} chances=${match} /><//>
            `,
          )}
        </ol>`
        : html`<${Empty}>No match is scheduled.<//>`
    }
  <//>
`;

function Result({ match }) {
  if (match.status !== "finished")
    return html`<${Row} match=${match}><span class="tag">${ending(match)}</span><//>`;
  const given = match.prematch?.[`p_${match.finish === "shootout" ? "draw" : match.winner}`];
  const notes = [match.finish && ending(match), given != null && `was given ${percent(given)}`];
  return html`
    <${Row} match=${match} note=${notes.filter(Boolean).join(" · ")}>
      ${match.winner !== "draw" && given < UPSET_BELOW && html`<span class="tag slow">Upset</span>`}
      <span class="final">${score(match) || (match.winner === "draw" ? "Draw" : "")}</span>
    <//>
  `;
}

export const Results = ({ matches, download }) => html`
  <${Panel} id="results" title="Results" csv=${download && ["matches", download]}>
    ${
      matches.length
        ? html`<ol class="matches">
          ${matches.map((match) => html`<${Result} key=${match.match_id} match=${match} />`)}
        </ol>`
        : html`<${Empty}>No match has finished.<//>`
    }
  <//>
`;
