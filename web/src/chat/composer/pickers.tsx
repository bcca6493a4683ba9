import { Brain, ChevronDown, Settings } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { dollars } from "../../i18n/format";
import { Choices, type Choice } from "../../kit/Choices";
import { Button } from "../../kit/controls";
import { useLoad } from "../../kit/hooks";
import { Popover } from "../../kit/Popover";
import { attempt } from "../../kit/toasts";
import { go } from "../../wire/client";
import type { llm } from "../../wire/types.gen";
import { useChat } from "../store";

export function ModelPicker(): VNode {
  const name = useChat().status.value.state.model?.name ?? t("No model");
  return (
    <Popover
      label={t("Model")}
      opener={(props) => (
        <Button kind="quiet" class="model-picker" aria-label={t("Model: {name}", { name })} {...props}>
          <span class="ellipsis">{name}</span>
          <ChevronDown />
        </Button>
      )}
    >
      {(close) => <Models close={close} />}
    </Popover>
  );
}

function Models({ close }: { close: () => void }): VNode | null {
  const chat = useChat();
  const models = useLoad(() => chat.send("get_available_models", {}), []).value?.models;
  if (!models) return null;
  const current = chat.status.value.state.model;
  const choices: Choice[] = models.map(({ name, id, provider }) => ({
    label: name,
    note: name === id ? provider : `${provider}/${id}`,
    current: provider === current?.provider && id === current.id,
    choose: () => attempt(chat.send("set_model", { provider, modelId: id })),
  }));
  choices.push({ label: t("Manage models…"), icon: Settings, choose: () => go("/settings/models") });
  return <Choices label={t("Model")} choices={choices} close={close} />;
}

function levelName(level: llm.Level): string {
  const names = { off: t("Off"), minimal: t("Minimal"), low: t("Low"), medium: t("Medium"), high: t("High") };
  return { ...names, xhigh: t("Extra high"), max: t("Max") }[level];
}

export function ThinkingPicker(): VNode | null {
  const chat = useChat();
  const { levels, state } = chat.status.value;
  if (levels.length < 2) return null;
  const name = levelName(state.thinkingLevel);
  const choices = levels.map((level) => ({
    label: levelName(level),
    current: level === state.thinkingLevel,
    choose: () => attempt(chat.send("set_thinking_level", { level })),
  }));
  return (
    <Popover
      label={t("Thinking")}
      opener={(props) => (
        <Button kind="quiet" icon={Brain} aria-label={t("Thinking: {name}", { name })} {...props}>
          <span class="roomy">{name}</span>
        </Button>
      )}
    >
      {(close) => <Choices label={t("Thinking")} choices={choices} close={close} />}
    </Popover>
  );
}

/** How full the context is, and what the session has cost. */
export function Meter({ onClick }: { onClick: () => void }): VNode | null {
  const { contextUsage, cost, assistantMessages } = useChat().status.value.stats;
  if (assistantMessages === 0) return null;
  const percent = contextUsage?.percent ?? null;
  const label =
    percent === null
      ? t("Context and cost")
      : t("Context {percent}% full, cost {cost}", { percent: Math.round(percent), cost: dollars(cost) });
  const tone = Number(percent) > 90 ? "danger" : Number(percent) > 70 ? "warning" : "accent";
  return (
    <Button kind="quiet" class={`meter tone-${tone}`} title={label} onClick={onClick}>
      <span class="unseen">{t("Context and cost")} </span>
      <svg viewBox="0 0 16 16" aria-hidden>
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength="100" stroke-dasharray={`${percent ?? 0} 100`} />
      </svg>
      <span class="roomy">
        {percent !== null && `${Math.round(percent)}% · `}
        {dollars(cost)}
      </span>
    </Button>
  );
}
