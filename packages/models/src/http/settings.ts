/** No error here repeats the value, which may be a key or hold a password. */
export function checkedKey(apiKey: string, variable: string): string {
  const key = apiKey.trim();
  if (key === "") throw new Error(`${variable} is empty. Set it to your API key.`);
  if (!/^[!-~]+$/.test(key)) {
    throw new Error(`${variable} holds a space or a character that no API key has. Copy the key again.`);
  }
  return key;
}

/** Returns the URL without a final slash, ready for a path to be appended. */
export function checkedBaseUrl(baseUrl: string, variable: string): string {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : null;
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    throw new Error(`${variable} must be a URL that starts with https:// or http://.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new Error(`${variable} must have no user name, password, query or fragment.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
