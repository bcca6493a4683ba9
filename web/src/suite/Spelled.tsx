import type { VNode } from "preact";
import { spell } from "./spell";

/** Foreign text on which a decision rests, with nothing in it hidden. */
export function Spelled({ text }: { text: string }): VNode {
  return <>{spell(text).map((part, index) => (index % 2 ? <span class="spelled">{part}</span> : part))}</>;
}
