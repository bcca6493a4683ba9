import type { VNode } from "preact";
import type { protocol } from "../wire/types.gen";
import { Form } from "./form/Form";
import { usePanel } from "./openPanel";

/** The open form above the composer, unless a panel holds it. */
export function FormCard({ form }: { form: protocol.FormOpened }): VNode | null {
  return usePanel().value ? null : <Form form={form} />;
}
