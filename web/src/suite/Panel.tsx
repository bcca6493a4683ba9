import type { ComponentChildren, VNode } from "preact";
import { useChat } from "../chat/store";
import { Dialog } from "../kit/Dialog";
import { Form } from "./form/Form";
import { usePanel } from "./openPanel";
import "./panel.css";

interface PanelProps {
  title: string;
  size: "large" | "drawer";
  class: string;
  footer?: ComponentChildren;
  children: ComponentChildren;
}

/** One of the suite's dialogs. It holds any open form, which could not be reached behind it. */
export function Panel({ title, size, class: name, footer, children }: PanelProps): VNode {
  const panel = usePanel();
  const form = useChat().form.value;
  return (
    <Dialog title={title} size={size} footer={footer} onClose={() => (panel.value = null)}>
      <div class={`suite-panel ${name}`}>{children}</div>
      {form && <Form key={form.id} form={form} />}
    </Dialog>
  );
}
