import type { Card } from "../chat/rows/CardView";
import type { transcript } from "../wire/types.gen";

/** The card of a call of one of the suite's tools, or of a plugin's message. */
export function suiteCard(row: transcript.Row): Card | undefined {
  return void row;
}
