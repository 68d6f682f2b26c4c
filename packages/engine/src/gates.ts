/** A decision that a flow makes by comparing triage answers with thresholds, and that can be calibrated. */
export interface Gate {
  name: string;
}
