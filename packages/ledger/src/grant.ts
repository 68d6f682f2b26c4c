import type { Window, WindowKey } from "./budgets.ts";
import type { PicoUsd } from "./money.ts";

/** A place in the line for a window's money. Higher urgency goes first, then the lower turn, then the older case. */
export interface PlaceInLine {
  caseRowId: number;
  urgency: number;
  /** With tenants, a case gets a turn as it joins a line. One without a turn stands behind those that have one. */
  turn?: number | null;
  /** The line that the case was woken from, if it was. */
  line?: string | null;
  amount: PicoUsd;
}

export interface Bid extends PlaceInLine {
  windows: WindowKey[];
  batch: boolean;
}

/** The front of a window's line, in order. */
export interface Line<P extends PlaceInLine = PlaceInLine> {
  places: P[];
  /** More are waiting behind these. */
  longer: boolean;
}

export type GrantResult =
  | { kind: "granted" }
  /** The money is only held by calls under way, or owed to cases ahead in line, so it may come free. */
  | { kind: "wait"; window: WindowKey }
  | Exhausted;

/**
 * What is already spent leaves no room for the hold. If some window's whole limit is too small, this names that
 * window.
 */
export interface Exhausted {
  kind: "exhausted";
  window: WindowKey;
  limit: PicoUsd;
  /** Set on a batch's bid that could fit once the batches under way have settled. */
  afterBatches?: true;
  /** Set if a subject's or a tenant's window would have room but for what batches hold. */
  heldByBatches?: true;
}

type Turn = Omit<PlaceInLine, "amount">;

export const byTurn = (a: Turn, b: Turn): number =>
  b.urgency - a.urgency ||
  (a.turn ?? Number.MAX_VALUE) - (b.turn ?? Number.MAX_VALUE) ||
  a.caseRowId - b.caseRowId;

/**
 * Turns count only within one line. A case that has waited its turn in one goes first in any other, or two lines could
 * send their cases back and forth for ever.
 */
export const placeIn = <P extends Turn>(line: string, place: P): P =>
  place.turn == null || place.line === line ? place : { ...place, turn: -1 };

/**
 * This is where a budget is enforced. It grants bids in the order given, as far as the money goes, and adds them to
 * `windows`. Money that a case ahead in line needs is not available, so a small bid never overtakes a large one.
 */
export function grant(
  bids: readonly Bid[],
  windows: Map<WindowKey, Window>,
  lines: Map<WindowKey, Line>,
): GrantResult[] {
  // Once a batch's bid must wait for other batches, so do those after it, or they would take the money that it needs.
  let batchesWait: Exhausted | undefined;
  return bids.map((bid) => {
    if (bid.batch && batchesWait) return batchesWait;
    const own = bid.windows.map((key) => ({ key, window: windowIn(windows, key), line: lines.get(key) }));
    // A free model's call takes nothing from a budget, so even an overspent one does not stop it.
    const limiting = bid.amount === 0n ? [] : own;
    const full = limiting.filter(({ window }) => !couldFit(window, bid));
    const exhausted = full.find(({ window }) => (window.limit ?? 0n) < bid.amount) ?? full[0];
    const blocked =
      exhausted ?? limiting.find(({ key, window, line }) => !fitsNow(window, line, placeIn(key, bid)));

    for (const { line } of own)
      if (line) line.places = line.places.filter(({ caseRowId }) => caseRowId !== bid.caseRowId);
    if (exhausted) {
      const refusal: Exhausted = {
        kind: "exhausted",
        window: exhausted.key,
        limit: exhausted.window.limit ?? 0n,
        ...(!isShared(exhausted.key) &&
          couldFit({ ...exhausted.window, batchHeld: 0n }, bid) && { heldByBatches: true as const }),
      };
      const mayWait = ({ key, window }: (typeof own)[number]): boolean =>
        isShared(key) && couldFit({ ...window, batchHeld: 0n }, bid);
      if (!bid.batch || !full.every(mayWait)) return refusal;
      batchesWait = { ...refusal, afterBatches: true };
      return batchesWait;
    }
    if (blocked) {
      const { places = [], longer = false } = blocked.line ?? {};
      const place = placeIn(blocked.key, bid);
      if (!bid.batch && !isBeyond(blocked.line, place))
        lines.set(blocked.key, { places: [...places, place].sort(byTurn), longer });
      return { kind: "wait", window: blocked.key };
    }
    for (const { window } of own) window[bid.batch ? "batchHeld" : "held"] += bid.amount;
    return { kind: "granted" };
  });
}

/** Those in line who would now be granted or turned away, and so have no reason to wait longer. */
export function whoseTurn<P extends PlaceInLine>(window: Window, line: Line<P>): P[] {
  let ahead = 0n;
  return line.places.filter((place) => {
    if (!couldFit(window, place)) return true;
    ahead += place.amount;
    return hasRoom(window, window.held + ahead);
  });
}

/** A subject, a tenant or a trial that is out of money must hold up nobody else. */
const isShared = (key: WindowKey): boolean => !/^(subject|tenant|trial)\//.test(key);

const hasRoom = ({ limit, spent, batchHeld }: Window, amount: PicoUsd): boolean =>
  limit === null || spent + batchHeld + amount <= limit;

const couldFit = (window: Window, { amount }: PlaceInLine): boolean => hasRoom(window, amount);

function fitsNow(window: Window, line: Line | undefined, bid: Bid): boolean {
  if (window.limit === null) return true;
  if (isBeyond(line, bid)) return false;
  const ahead = (line?.places ?? [])
    .filter((place) => place.caseRowId !== bid.caseRowId && byTurn(place, bid) < 0 && couldFit(window, place))
    .reduce((sum, place) => sum + place.amount, 0n);
  return hasRoom(window, window.held + ahead + bid.amount);
}

/**
 * Whether the bid stands behind the part of the line that was read, where it is not known how much those ahead
 * need.
 */
function isBeyond(line: Line | undefined, bid: Bid): boolean {
  const last = line?.places.at(-1);
  return line?.longer === true && (last === undefined || byTurn(last, bid) < 0);
}

function windowIn(windows: Map<WindowKey, Window>, key: WindowKey): Window {
  const window = windows.get(key);
  if (!window) throw new Error(`Window ${key} was not locked.`);
  return window;
}
