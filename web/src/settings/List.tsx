import { Trash2, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { t } from "../i18n";
import { Badge, Empty, IconButton, Notice } from "../kit/controls";
import { confirm } from "../kit/Dialog";
import { report } from "../kit/toasts";

interface ListProps {
  icon: LucideIcon;
  /** What to say when there are no entries. */
  none: string;
  children: VNode[];
}

export function List({ icon, none, children }: ListProps): VNode {
  return children.length > 0 ? (
    <ul class="settings-card">{children}</ul>
  ) : (
    <div class="settings-card">
      <Empty icon={icon} title={none} />
    </div>
  );
}

interface EntryProps {
  name: string;
  badges?: ComponentChildren;
  about?: string;
  problem?: string;
  open?: () => void;
  /** Buttons. */
  children?: ComponentChildren;
}

export function Entry({ name, badges, about, problem, open, children }: EntryProps): VNode {
  return (
    <li class="settings-entry">
      <div>
        <div class="settings-line">
          {open ? (
            <button type="button" class="settings-open" onClick={open}>
              {name}
            </button>
          ) : (
            <strong>{name}</strong>
          )}
          {badges}
        </div>
        {about && <p class="settings-help ellipsis">{about}</p>}
        {problem && <p class="settings-problem">{problem}</p>}
      </div>
      <span class="settings-entry-actions">{children}</span>
    </li>
  );
}

export function scopeName(scope: string): string {
  return (
    { user: t("User"), project: t("Project"), package: t("Package"), builtin: t("Built in") }[scope] ?? t("External")
  );
}

export function ScopeBadge({ scope }: { scope: string }): VNode {
  return <Badge tone={scope === "user" || scope === "project" ? "accent" : "neutral"}>{scopeName(scope)}</Badge>;
}

export function UntrustedBadge(): VNode {
  return <Badge tone="warning">{t("Not trusted")}</Badge>;
}

interface Deletion {
  /** What will happen. */
  text: string;
  remove: () => Promise<unknown>;
}

interface DeleteProps {
  name: string;
  prepare: () => Deletion | Promise<Deletion>;
  refresh: () => Promise<unknown>;
}

export function Delete({ name, prepare, refresh }: DeleteProps): VNode {
  const label = t("Delete {name}", { name });
  const ask = async (): Promise<void> => {
    const { text, remove } = await prepare();
    if (await confirm({ title: label, text, action: t("Delete"), danger: true })) await remove().finally(refresh);
  };
  return <IconButton icon={Trash2} label={label} onClick={() => void ask().catch(report)} />;
}

/** Says before a save that others, in these scopes, have the name too. */
export function Namesakes({ name, scopes }: { name: string; scopes: string[] }): VNode | null {
  if (scopes.length === 0) return null;
  const where = [...new Set(scopes)].map(scopeName).join(", ");
  return (
    <Notice tone="warning">
      {t("The name “{name}” is in use ({where}). Only one of them is used: a project's comes first, then your own.", {
        name,
        where,
      })}
    </Notice>
  );
}
