import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import type { Watch } from "../src/shapes/cases.ts";
import { useRead, useWrite, withQuery } from "./api.ts";
import { useDesk } from "./context.ts";

/** The inbox's count and the reports of danger, kept up to date in a hidden tab too. */
export function useWatch(): Watch {
  const { data, refetch } = useRead("watch");
  useEffect(() => {
    const ticker = new Worker(new URL("./ticker.ts", import.meta.url));
    ticker.onmessage = () => refetch({ cancelRefetch: false });
    return () => ticker.terminate();
  }, [refetch]);
  return data ?? { waiting: 0, dangers: [] };
}

/** A browser plays it only on a page that someone has used. */
function beep(): void {
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
  tone.onended = () => audio.close();
  tone.start();
  tone.stop(audio.currentTime + 0.6);
}

/** It floats over the page and takes no focus, so nothing moves under the operator's hand. */
export function DangerBanner({ dangers }: Pick<Watch, "dangers">): ReactNode {
  const { t, may } = useDesk();
  const [hiddenIds, setHiddenIds] = useState<string[]>([]);
  const take = useWrite<{ id: string }>("inbox/take");
  const newest = dangers.find(({ id }) => !hiddenIds.includes(id));
  const newestId = newest?.id;
  useEffect(() => {
    if (newestId) beep();
  }, [newestId]);
  if (!newest) return null;
  const { id, subject } = newest;
  return (
    <aside className="alarm" aria-label={t.danger}>
      <p role="alert">{t.dangerFrom(subject ?? id)}</p>
      <Link
        className="button"
        href={withQuery("/", { id })}
        onClick={() => may.approve && take.mutate({ id })}
      >
        {t.openIt}
      </Link>
      <button type="button" onClick={() => setHiddenIds([...hiddenIds, id])}>
        {t.hide}
      </button>
    </aside>
  );
}
