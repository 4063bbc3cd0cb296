import { useEffect, useLayoutEffect, useState } from "./ui.js";

const KEY = "skillstream.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemDark.matches ? "dark" : "light");

/** Follows the system until the reader chooses otherwise. Returns the theme, and a function to flip it. */
export function useTheme() {
  const [theme, setTheme] = useState(() => localStorage.getItem(KEY) ?? systemTheme());
  useEffect(
    () => systemDark.addEventListener("change", () => setTheme(localStorage.getItem(KEY) ?? systemTheme())),
    [],
  );
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    dispatchEvent(new Event("themechange"));
  }, [theme]);

  function flip() {
    const other = theme === "dark" ? "light" : "dark";
    if (other === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    setTheme(other);
  }
  return [theme, flip];
}
