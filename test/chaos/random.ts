import { hash } from "node:crypto";

/** A stream of choices that follows from its seed and its name alone. */
export function randomOf(seed, name) {
  let drawn = 0;
  const next = () => hash("sha256", `${seed}/${name}/${drawn++}`, "buffer").readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => next() < probability,
    between: (least, most) => least + next() * (most - least),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}
