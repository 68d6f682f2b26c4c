import { useLayoutEffect, useState } from "react";
import type { Language } from "./formats.ts";

const YEAR_SECONDS = 365 * 86_400;

/** One of two values: the browser's own until the operator flips it. */
function useSwitch<Value extends string>(
  name: string,
  values: [Value, Value],
  usual: Value,
): [Value, () => void] {
  const [value, setValue] = useState(() => values.find((one) => one === localStorage.getItem(name)) ?? usual);
  const other = value === values[0] ? values[1] : values[0];
  function flip(): void {
    localStorage.setItem(name, other);
    setValue(other);
  }
  return [value, flip];
}

export function useLanguage(): [Language, () => void] {
  const [language, flip] = useSwitch<Language>(
    "language",
    ["en", "ro"],
    navigator.language.startsWith("ro") ? "ro" : "en",
  );
  useLayoutEffect(() => {
    document.documentElement.lang = language;
    // biome-ignore lint/suspicious/noDocumentCookie: for the sign-in page. The Cookie Store API needs HTTPS.
    document.cookie = `worthit_language=${language}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  }, [language]);
  return [language, flip];
}

export function useTheme(): ["light" | "dark", () => void] {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const [theme, flip] = useSwitch("theme", ["light", "dark"], usual);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme, flip];
}
