import { Check, CircleAlert, Copy, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { report } from "./toasts";
import "./controls.css";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

type ButtonProps = Omit<ComponentProps<"button">, "icon" | "class"> & { class?: string };

export function Button({
  kind = "plain",
  icon: Icon,
  class: extra = "",
  children,
  ...rest
}: ButtonProps & { kind?: "plain" | "primary" | "quiet" | "danger"; icon?: LucideIcon }): VNode {
  return (
    <button type="button" class={`button ${kind} ${extra}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  class: extra = "",
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): VNode {
  return (
    <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function CopyButton({ text, label = t("Copy") }: { text: string; label?: string }): VNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(true), report);
  return <IconButton icon={copied ? Check : Copy} label={copied ? t("Copied") : label} onClick={copy} />;
}

export function Switch({
  checked,
  onChange,
  ...rest
}: Omit<ButtonProps, "onChange"> & { checked: boolean; onChange: (checked: boolean) => void }): VNode {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={checked}
      onClick={() => onChange(!checked)}
      {...rest}
    />
  );
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

export function Spinner({ label = t("Working") }: { label?: string }): VNode {
  return <LoaderCircle class="spinner" role="img" aria-label={label} />;
}

/** A message in a box, with any buttons that deal with it. */
export function Notice({
  tone = "neutral",
  actions,
  children,
}: {
  tone?: Tone;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  const Icon = tone === "danger" ? CircleAlert : tone === "warning" ? TriangleAlert : Info;
  return (
    <div class={`notice tone-${tone}`} role={tone === "danger" ? "alert" : undefined}>
      <Icon />
      <div class="notice-text">{children}</div>
      {actions && <div class="notice-actions">{actions}</div>}
    </div>
  );
}

/** What a list shows when it has nothing. */
export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}
