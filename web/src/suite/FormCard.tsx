import type { VNode } from "preact";
import type { protocol } from "../wire/types.gen";

export function FormCard({ form }: { form: protocol.FormOpened }): VNode {
  return <p>{form.questions[0]?.title}</p>;
}
