import {
  Blocks,
  Bot,
  Cpu,
  GitCommitHorizontal,
  GraduationCap,
  Palette,
  ScrollText,
  SlidersHorizontal,
  SquareSlash,
} from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../i18n";
import { lazy } from "../kit/hooks";
import { suiteTabs } from "../suite/settingsTabs";
import { entitle, go } from "../wire/client";
import { hasEdits } from "./form/drafts";
import "./settings.css";

const tabs = [
  {
    id: "models",
    name: () => t("Models"),
    icon: Cpu,
    Body: lazy(async () => (await import("./models/Models")).Models),
  },
  { id: "agents", name: () => t("Agents"), icon: Bot, Body: lazy(async () => (await import("./tabs/Agents")).Agents) },
  {
    id: "prompts",
    name: () => t("Prompt Templates"),
    icon: SquareSlash,
    Body: lazy(async () => (await import("./tabs/Sheets")).Templates),
  },
  {
    id: "skills",
    name: () => t("Skills"),
    icon: GraduationCap,
    Body: lazy(async () => (await import("./tabs/Sheets")).Skills),
  },
  ...suiteTabs,
  {
    id: "commit",
    name: () => t("Commit Message"),
    icon: GitCommitHorizontal,
    Body: lazy(async () => (await import("./tabs/Commit")).Commit),
  },
  {
    id: "prompt",
    name: () => t("System Prompt"),
    icon: ScrollText,
    Body: lazy(async () => (await import("./tabs/SystemPrompt")).SystemPrompt),
  },
  {
    id: "settings",
    name: () => t("Settings"),
    icon: SlidersHorizontal,
    Body: lazy(async () => (await import("./tabs/General")).General),
  },
  {
    id: "plugins",
    name: () => t("Plugins"),
    icon: Blocks,
    Body: lazy(async () => (await import("./tabs/Plugins")).Plugins),
  },
  {
    id: "appearance",
    name: () => t("Appearance"),
    icon: Palette,
    Body: lazy(async () => (await import("./tabs/Appearance")).Appearance),
  },
] as const;

/** The settings, at a tab. `lead` goes at the start of the page's header. */
export function Settings({ tab, lead }: { tab: string; lead?: ComponentChildren }): VNode {
  const current = tabs.find(({ id }) => id === tab) ?? tabs[0];
  const title = (hasEdits() ? "● " : "") + t("Settings");
  useEffect(() => entitle(title), [title]);
  return (
    <main class="settings">
      <header>
        {lead}
        <h1>{t("Settings")}</h1>
        <select
          class="input"
          aria-label={t("Settings tab")}
          value={current.id}
          onChange={(event) => go(`/settings/${event.currentTarget.value}`)}
        >
          {tabs.map(({ id, name }) => (
            <option key={id} value={id}>
              {name() + (hasEdits(`${id}/`) ? " •" : "")}
            </option>
          ))}
        </select>
      </header>
      <div class="settings-body">
        <nav aria-label={t("Settings")}>
          {tabs.map(({ id, name, icon: Icon }) => (
            <button
              key={id}
              type="button"
              aria-current={id === current.id && "page"}
              onClick={() => go(`/settings/${id}`)}
            >
              <Icon />
              <span class="ellipsis">{name()}</span>
              {hasEdits(`${id}/`) && <span class="settings-dot" role="img" aria-label={t("Unsaved changes")} />}
            </button>
          ))}
        </nav>
        <current.Body key={current.id} />
      </div>
    </main>
  );
}
