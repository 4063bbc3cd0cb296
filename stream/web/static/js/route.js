import { useEffect, useReducer } from "./ui.js";

export const link = (place) => `#${new URLSearchParams(place)}`;

/** The league and team in the address, so that every view can be bookmarked. */
export function useRoute() {
  const [, redraw] = useReducer((turn) => turn + 1, 0);
  useEffect(() => {
    addEventListener("hashchange", () => {
      redraw();
      scrollTo(0, 0);
    });
  }, []);
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
