import { ChevronDown, ChevronRight, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useChat } from "../chat/store";
import { useKept } from "../kit/kept";

export interface Folding {
  open: boolean;
  toggle: () => void;
}

export function useFolding(name: string, initially = true): Folding {
  const [open, setOpen] = useKept(`widget:${name}:${useChat().id}`, initially);
  return { open, toggle: () => setOpen(!open) };
}

interface WidgetProps {
  icon: LucideIcon;
  title: string;
  summary?: ComponentChildren;
  actions?: ComponentChildren;
  folding: Folding;
  children: ComponentChildren;
}

/** One of the sections above the composer. */
export function Widget({ icon: Icon, title, summary, actions, folding, children }: WidgetProps): VNode {
  return (
    <section class="widget" aria-label={title}>
      <header>
        <button type="button" class="widget-fold" aria-expanded={folding.open} onClick={folding.toggle}>
          {folding.open ? <ChevronDown /> : <ChevronRight />}
          <Icon />
          <strong>{title}</strong>
          <span class="muted ellipsis">{summary}</span>
        </button>
        {actions}
      </header>
      {folding.open && (
        <div class="widget-body" tabIndex={0}>
          {children}
        </div>
      )}
    </section>
  );
}
