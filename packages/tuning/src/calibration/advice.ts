import type { Label } from "@worthit/flow";
import type { Calibration, Measurement } from "./types.ts";

/** A gate's result for someone who runs an office and has not studied statistics. */
export interface Advice {
  meaning: Label;
  next: Label;
}

const inHundred = (share: number): number => Math.round(100 * share);

export const adviceOn = (gate: Measurement, { simulated }: Pick<Calibration, "simulated">): Advice => ({
  meaning: meaningOf(gate),
  next: simulated && gate.proposed ? SIMULATED : nextAfter(gate),
});

const SIMULATED = {
  en: "These answers are simulated, so they say nothing of a real model. Measure again on real ones before you rely on it.",
  ro: "Aceste răspunsuri sunt simulate, deci nu spun nimic despre un model real. Măsurați din nou pe răspunsuri reale înainte să vă bazați pe rezultat.",
};

function meaningOf({ measure, target, proposed, current }: Measurement): Label {
  if (!proposed)
    return {
      en: "These labels do not prove that it is as reliable as you asked. That is no proof that it is not, and nothing has changed.",
      ro: "Aceste etichete nu dovedesc că este atât de sigur cât ați cerut. Asta nu dovedește nici contrariul și nimic nu s-a schimbat.",
    };
  // Rounding up keeps the promise true for a target such as 99.5%.
  const wrong = Math.ceil(Number((100 * (1 - target)).toFixed(6)));
  const [left, today] = [inHundred(proposed.coverage), current && inHundred(current.coverage)];
  const [en, ro] = today === null ? ["", ""] : [`, against ${today} today`, `, față de ${today} acum`];
  return measure === "precision"
    ? {
        en: `Of 100 cases, about ${left} could be answered with no person${en}. Of 100 such answers, expect at most ${wrong} to be wrong.`,
        ro: `Din 100 de cazuri, circa ${left} ar putea primi răspuns fără o persoană${ro}. Din 100 de astfel de răspunsuri, așteptați-vă la cel mult ${wrong} greșite.`,
      }
    : {
        en: `Of 100 cases that need a person, expect at most ${wrong} to be missed. Of 100 cases in all, about ${left} would not be sent to one${en}.`,
        ro: `Din 100 de cazuri care au nevoie de o persoană, așteptați-vă să scape cel mult ${wrong}. Din 100 de cazuri în total, circa ${left} nu ar ajunge la o persoană${ro}.`,
      };
}

function nextAfter({ proposed, current, refusal, rows }: Measurement): Label {
  if (proposed)
    return current
      ? {
          en: "If that suits you, apply it. It can be undone at any time.",
          ro: "Dacă vă convine, aplicați rezultatul. Poate fi anulat oricând.",
        }
      : {
          en: "There is no threshold here to set, so there is nothing to do.",
          ro: "Aici nu este niciun prag de stabilit, deci nu aveți nimic de făcut.",
        };
  if (refusal?.moreLabels !== "could_help")
    return {
      en: "More labels will hardly help. Have a person read these cases, or accept a lower target.",
      ro: "Mai multe etichete nu prea ajută. Lăsați aceste cazuri unei persoane sau acceptați o țintă mai joasă.",
    };
  const counting = refusal.tested?.trials ?? refusal.mostTrials;
  if (!refusal.trialsNeeded || counting === 0)
    return {
      en: "Label the cases that wait under Review, oldest first, and measure again.",
      ro: "Etichetați cazurile care așteaptă la Verificări, începând cu cele mai vechi, și măsurați din nou.",
    };
  // Only some labels count toward a test, so the rest are needed in the same proportion.
  const more = Math.ceil(((refusal.trialsNeeded - counting) * rows) / counting / 10) * 10;
  return {
    en: `Label about ${more} more cases under Review, and measure again.`,
    ro: `Etichetați la Verificări încă circa ${more} și măsurați din nou.`,
  };
}
