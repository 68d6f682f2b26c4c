import { readdirSync, readFileSync } from "node:fs";

const at = (path) => new URL(`fixtures/${path}`, import.meta.url);

export const fixture = (path) => readFileSync(at(path));

export const filesIn = (folder) =>
  Object.fromEntries(readdirSync(at(folder)).map((name) => [name, fixture(`${folder}/${name}`)]));

const linesOf = (path) =>
  String(fixture(path))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const messagesLike = (prefix) =>
  linesOf("messages/events.jsonl").filter(({ id }) => id.startsWith(prefix));

export const labelledMessages = () => linesOf("messages/labelled.jsonl");
