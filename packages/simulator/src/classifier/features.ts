/** A sparse vector. */
export interface Vector {
  indices: Int32Array;
  values: Float64Array;
}

const MAX_CHARACTERS = 2_000;
const MIN_GRAM = 3;
const MAX_GRAM = 5;

/** In lower case, without diacritics, and with every number the same. */
export function wordsOf(text: string): string[] {
  const folded = text.slice(0, MAX_CHARACTERS).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return folded.replace(/\d+(?:[.,]\d+)*/g, "0").match(/[\p{L}0]+|[?!]/gu) ?? [];
}

/** Weighs a text's n-grams by how rare they are among the texts it was built from. */
export class Vocabulary {
  readonly #entries = new Map<number, { index: number; texts: number }>();
  readonly #textCount: number;

  constructor(texts: readonly string[]) {
    this.#textCount = texts.length;
    for (const text of texts) {
      for (const gram of gramsOf(text)) {
        const entry = this.#entries.get(gram);
        if (entry) entry.texts++;
        else this.#entries.set(gram, { index: this.#entries.size, texts: 1 });
      }
    }
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Unknown n-grams take their share of the unit length and are then dropped, so strange text says little. */
  vectorOf(text: string): Vector {
    const indices: number[] = [];
    const weights: number[] = [];
    let squares = 0;
    for (const gram of gramsOf(text)) {
      const entry = this.#entries.get(gram);
      const weight = 1 + Math.log((1 + this.#textCount) / (1 + (entry?.texts ?? 0)));
      squares += weight ** 2;
      if (!entry) continue;
      indices.push(entry.index);
      weights.push(weight);
    }
    const length = Math.sqrt(squares);
    return { indices: new Int32Array(indices), values: new Float64Array(weights.map((w) => w / length)) };
  }
}

/** Hashes of the words, the pairs of words, and the runs of characters within a word. */
function gramsOf(text: string): Set<number> {
  const grams = new Set<number>();
  let previous = 1;
  for (const word of wordsOf(text)) {
    const padded = ` ${word} `;
    let whole = 2;
    for (let start = 0; start < padded.length; start++) {
      whole = extend(whole, padded.charCodeAt(start));
      let run = 3;
      for (let size = 1; size <= MAX_GRAM && start + size <= padded.length; size++) {
        run = extend(run, padded.charCodeAt(start + size - 1));
        if (size >= MIN_GRAM) grams.add(run);
      }
    }
    grams.add(whole).add(extend(extend(4, previous), whole));
    previous = whole;
  }
  return grams;
}

/** Thirty bits, which V8 keeps unboxed. */
function extend(hash: number, code: number): number {
  return (Math.imul(hash, 0x01000193) + Math.imul(code, 0x9e3779b1)) & 0x3fffffff;
}
