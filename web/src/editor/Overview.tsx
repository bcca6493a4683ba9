import {
  CircleArrowUp,
  CircleCheck,
  CircleDashed,
  CircleX,
  FileBraces,
  Settings,
  SlidersHorizontal,
} from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../kit/controls";
import { useLoad } from "../kit/hooks";
import { attempt } from "../kit/toasts";
import { call, go, watch } from "../wire/client";
import type { Overview as Facts, Shortcut } from "./protocol";

const run = (shortcut: Shortcut) => (): void => attempt(call("editor.run", { shortcut }));

/** The Settings view: what is installed, what is missing, and the ways to the settings. */
export function Overview(): VNode {
  const { value: facts, reload } = useLoad((abort) => call("editor.overview", {}, abort), []);
  useEffect(() => watch("editor.watch", {}, reload), []);
  const rows = facts && [
    [t("Version"), facts.about?.version],
    [t("Program"), facts.program],
    [t("Your files"), facts.about?.agentDir],
    [t("Models"), facts.models?.toString()],
    [t("Bridge"), facts.bridge],
    [t("Extension"), facts.extension],
    [t("Editor"), facts.editor],
  ];
  return (
    <main class="overview" aria-busy={!facts}>
      {facts && !facts.models && <Onboarding facts={facts} check={reload} />}
      <Button kind={facts?.models ? "primary" : "plain"} icon={Settings} onClick={run("openSettings")}>
        {t("Full Settings")}
      </Button>
      <div class="overview-links">
        <Button kind="quiet" icon={FileBraces} onClick={run("openSettingsJson")}>
          settings.json
        </Button>
        <Button kind="quiet" icon={FileBraces} onClick={run("openModelsJson")}>
          models.json
        </Button>
        <Button kind="quiet" icon={SlidersHorizontal} onClick={run("editorSettings")}>
          {t("Extension settings")}
        </Button>
        <Button kind="quiet" icon={CircleArrowUp} onClick={run("upgrade")}>
          {t("Upgrade")}
        </Button>
      </div>
      <dl>
        {rows?.map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt class="muted">{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
    </main>
  );
}

function Onboarding({ facts, check }: { facts: Facts; check: () => void }): VNode {
  const runs = facts.problem === undefined;
  return (
    <section class="onboarding">
      <h2>{t("Get started")}</h2>
      <Step state={runs ? "done" : "failed"} title={runs ? t("Archimedes is installed") : t("Archimedes cannot start")}>
        {!runs && (
          <>
            <p>{facts.problem}</p>
            <p class="muted">{t("A change to PATH takes effect when VS Code is restarted.")}</p>
            <div>
              <Button kind="primary" onClick={run("editorSettings")}>
                {t("Extension settings")}
              </Button>
              <Button onClick={check}>{t("Try again")}</Button>
            </div>
          </>
        )}
      </Step>
      <Step state="due" title={t("Connect a model")}>
        {runs && (
          <>
            <p class="muted">{t("Sign in to a provider, or add a key or a local model, to begin.")}</p>
            <div>
              <Button kind="primary" onClick={() => go("/settings/models")}>
                {t("Set up a model")}
              </Button>
            </div>
          </>
        )}
      </Step>
    </section>
  );
}

interface StepProps {
  state: "done" | "failed" | "due";
  title: string;
  children: ComponentChildren;
}

function Step({ state, title, children }: StepProps): VNode {
  const Icon = { done: CircleCheck, failed: CircleX, due: CircleDashed }[state];
  return (
    <div class={`onboarding-step ${state}`}>
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}
