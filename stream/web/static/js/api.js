import { useEffect, useRef, useState } from "./ui.js";

export const apiUrl = (name, query = {}) => `api/${name}?${new URLSearchParams(query)}`;

/** Resolves to `{ data }`, or to `{ error, status }`. */
export async function get(name, query) {
  try {
    const response = await fetch(apiUrl(name, query));
    const body = await response.json();
    return response.ok ? { data: body } : { error: body.error, status: response.status };
  } catch {
    return { error: "The server is not answering.", status: 0 };
  }
}

export async function signIn(token) {
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` } };
  const response = await fetch("api/session", request).catch(() => null);
  return Boolean(response?.ok);
}

const REFRESH_MS = 3000;
const SETTLE_MS = 6000; // Answers from Redis may trail the stream, so each is asked for once more.
const worthRetrying = ({ status }) => status === 0 || status === 429 || status >= 500;

/** Fetches at once for a new query, and again, at a gentle rate, whenever `version` has moved. */
export function useApi(name, query, version) {
  const url = query && apiUrl(name, query);
  const [answer, setAnswer] = useState({});
  const wanted = useRef();
  wanted.current = version;

  useEffect(() => {
    if (!url) return undefined;
    let fetched = null;
    let settled = false;
    let timer;
    let active = true;
    async function refresh() {
      const current = fetched && fetched.version === wanted.current;
      if (!current || (!settled && Date.now() > fetched.at + SETTLE_MS)) {
        const version = wanted.current;
        const result = await get(name, query);
        if (!active) return;
        settled = current;
        fetched = worthRetrying(result) ? null : { version, at: Date.now() };
        // What is on show stays there through a passing failure.
        setAnswer((old) => (!fetched && old.url === url && old.data ? old : { url, ...result }));
      }
      timer = setTimeout(refresh, REFRESH_MS);
    }
    refresh();
    return () => {
      active = false;
      clearTimeout(timer);
    };
  }, [url]);

  return answer.url === url ? answer : {};
}
