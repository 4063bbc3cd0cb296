import { age } from "../format.js";
import { link } from "../route.js";
import { useTheme } from "../theme.js";
import { html } from "../ui.js";

const STALE_SECONDS = 120;

/** How far the page can be trusted: a short label, and a warning if it may be out of date. */
export function health({ online, status, league }) {
  const behind = "What you see may be out of date.";
  if (online === false)
    return { tone: "bad", label: "Offline", warning: `Connection lost. ${behind} Reconnecting…` };
  if (!status) return { tone: "quiet", label: "Connecting" };
  if (status.connection === "disconnected")
    return { tone: "bad", label: "No feed", warning: `${status.detail}. ${behind}` };
  if (status.connection === "loading")
    return { tone: "slow", label: "Loading", warning: "The server is catching up…" };
  if (status.feed_age == null) return { tone: "quiet", label: "No matches yet" };
  if (status.feed_age < STALE_SECONDS) return { tone: "good", label: "Live" };
  const silence = age(status.feed_age);
  if (!league?.live.length) return { tone: "quiet", label: `Quiet for ${silence}` };
  return {
    tone: "slow",
    label: "Feed stale",
    warning: `No news for ${silence}, with matches in play. ${behind}`,
  };
}

export const Brand = () =>
  html`<span class="brand"><img src="static/icon.svg" alt="" /><span>skillstream</span></span>`;

export function Header({ leagues, current, state }) {
  const [theme, flip] = useTheme();
  const names = [...new Set([...leagues.map(({ league }) => league), ...(current ? [current] : [])])];
  const choose = (event) => (location.hash = link({ league: event.target.value }));
  return html`
    <header class="top">
      <div class="bar">
        <${Brand} />
        ${
          current &&
          html`<select aria-label="League" value=${current} onChange=${choose}>
          ${names.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
        </select>`
        }
        <span id="health" class="pill ${state.tone}" role="status">${state.label}</span>
        <button class="theme" onClick=${flip} aria-label="Dark theme" aria-pressed=${theme === "dark"}>
          <svg viewBox="0 0 20 20" aria-hidden="true">
            <circle cx="10" cy="10" r="7" fill="none" stroke="currentColor" stroke-width="1.6" />
            <path d="M10 3a7 7 0 0 1 0 14z" fill="currentColor" />
          </svg>
        </button>
      </div>
      ${state.warning && html`<p id="warning" class=${state.tone} role="alert">${state.warning}</p>`}
    </header>
  `;
}
