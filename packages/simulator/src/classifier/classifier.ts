import { stringLeaves } from "../json.ts";
import { type Vector, Vocabulary } from "./features.ts";
import { Regression } from "./regression.ts";

export interface Example {
  state: unknown;
  /** By question id: an option's name, true or false, or a level from 0. */
  answers: Record<string, string | boolean | number>;
}

type Leaves = ReturnType<typeof stringLeaves>;

interface Lesson {
  paths: string[];
  vector: Vector;
  label: string;
}

/** One question of one flow. */
interface Head {
  paths: Set<string>;
  model: Regression;
}

/** What the classifier makes of one state. Labels are answers as strings: "correction", "true", "2". */
export interface Reading {
  /** A probability for each label. Undefined when no example covers this question for such a state. */
  predict(id: string, labels: readonly string[]): number[] | undefined;
}

/** It learns each question when that is first asked, since most runs ask only a few. */
export class Classifier {
  readonly #examples: { leaves: Leaves; answers: Example["answers"]; vector?: Vector }[];
  readonly #heads = new Map<string, Head[]>();
  #words: Vocabulary | undefined;

  constructor(examples: readonly Example[]) {
    this.#examples = examples.map(({ state, answers }) => ({ leaves: stringLeaves(state), answers }));
  }

  get #vocabulary(): Vocabulary {
    this.#words ??= new Vocabulary(this.#examples.map(({ leaves }) => textOf(leaves)));
    return this.#words;
  }

  #learn(id: string): Head[] {
    const lessons = this.#examples
      .filter(({ answers }) => Object.hasOwn(answers, id))
      .map((example) => {
        example.vector ??= this.#vocabulary.vectorOf(textOf(example.leaves));
        const paths = example.leaves.map((leaf) => leaf.path);
        return { paths, vector: example.vector, label: String(example.answers[id]) };
      });
    const heads = groupBySharedPaths(lessons).map(({ paths, members }) => ({
      paths,
      model: new Regression(members, this.#vocabulary.size),
    }));
    if (heads.length > 0) this.#heads.set(id, heads);
    return heads;
  }

  read(state: unknown): Reading {
    const leaves = stringLeaves(state);
    const vectors = new Map<string, Vector>();
    return {
      predict: (id, labels) => {
        const head = this.#headFor(id, labels, leaves);
        if (!head) return undefined;
        const text = textOf(leaves.filter((leaf) => head.paths.has(leaf.path)));
        const vector = vectors.get(text) ?? this.#vocabulary.vectorOf(text);
        vectors.set(text, vector);
        return head.model.predict(vector, labels);
      },
    };
  }

  #headFor(id: string, labels: readonly string[], leaves: Leaves): Head | undefined {
    const fit = ({ paths, model }: Head): number =>
      leaves.some((leaf) => paths.has(leaf.path)) ? labels.filter((l) => model.labels.includes(l)).length : 0;
    const candidates = (this.#heads.get(id) ?? this.#learn(id)).filter((head) => fit(head) > 0);
    return candidates.sort((a, b) => fit(b) - fit(a))[0];
  }
}

function textOf(leaves: Leaves): string {
  return leaves.map((leaf) => leaf.text).join("\n");
}

/** Examples do not name their flow. Those whose states have no path in common are taken to be from two flows. */
function groupBySharedPaths(lessons: readonly Lesson[]): { paths: Set<string>; members: Lesson[] }[] {
  let groups: Set<string>[] = [];
  for (const { paths } of lessons) {
    const touched = groups.filter((group) => paths.some((path) => group.has(path)));
    const merged = new Set([...paths, ...touched.flatMap((group) => [...group])]);
    if (merged.size > 0) groups = [...groups.filter((group) => !touched.includes(group)), merged];
  }
  return groups.map((paths) => ({
    paths,
    members: lessons.filter((lesson) => lesson.paths.some((path) => paths.has(path))),
  }));
}
