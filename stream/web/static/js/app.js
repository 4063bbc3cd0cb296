import { useApi } from "./api.js";
import { Header, health } from "./panels/header.js";
import { SignIn } from "./panels/sign-in.js";
import { Overview } from "./overview.js";
import { useRoute } from "./route.js";
import { useFeed } from "./stream.js";
import { TeamPage } from "./team.js";
import { html, render, useEffect, useState } from "./ui.js";

const busiest = (leagues) =>
  [...leagues].sort((a, b) => b.live - a.live || b.upcoming - a.upcoming)[0].league;

function App() {
  const route = useRoute();
  const [opening, setOpening] = useState();
  const name = route.league ?? opening;
  const feed = useFeed(name);
  const news = `${feed.status?.leagues} ${feed.status?.connection} ${feed.failures}`;
  const { data: leagues = [], status: refused } = useApi("leagues", {}, news);

  useEffect(() => {
    if (!opening && leagues.length) setOpening(busiest(leagues));
  }, [leagues]);
  useEffect(() => {
    document.title = [route.team, name, "skillstream"].filter(Boolean).join(" · ");
  }, [route.team, name]);

  if (refused === 401) return html`<${SignIn} />`;
  const state = health(feed);
  return html`
    <${Header} leagues=${leagues} current=${name} state=${state} />
    <main class=${state.warning ? "stale" : ""}><${Page} league=${feed.league} status=${feed.status} team=${route.team} /></main>
  `;
}

function Page({ league, status, team }) {
  if (!league) {
    const empty = status?.connection === "connected" && !status.leagues;
    return html`<p class="empty page">${empty ? "No match has been published yet." : "Loading…"}</p>`;
  }
  return team
    ? html`<${TeamPage} key=${team} league=${league} team=${team} />`
    : html`<${Overview} key=${league.league} league=${league} />`;
}

render(html`<${App} />`, document.getElementById("app"));
