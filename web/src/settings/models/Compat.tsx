import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../i18n";
import { Button, IconButton } from "../../kit/controls";
import { at, isObject, objectOf, type Cell } from "../form/cells";
import { Fold } from "../form/fields";
import { Amount, Json, Loose, Select } from "../form/inputs";

/** A field's choices, or else the value that it starts with. */
type Shape = unknown[] | { start: unknown };

const flags = (names: string): Record<string, Shape> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, [true, false]]));

const families: Record<string, Record<string, Shape>> = {
  OpenAI: {
    ...flags(`supportsStore supportsDeveloperRole supportsReasoningEffort supportsUsageInStreaming supportsFinishReason
      supportsStrictMode supportsMaxOutputTokens supportsThinkingTokenBudget supportsOpenAIGrammarTools
      supportsMidConvoSystemMessages supportsMidConvoToolAdditions supportsAdditionalTools supportsToolSearch
      supportsExplicitPromptCacheMode supportsReasoningReplay requiresToolResultName requiresAssistantAfterToolResult
      requiresNonNullAssistantContent requiresToolsWithToolHistory requiresThinkingAsText
      requiresReasoningContentOnAssistantMessages zaiToolStream`),
    maxTokensField: ["max_tokens", "max_completion_tokens"],
    thinkingFormat: `openai openrouter deepseek ant-ling together baseten zai qwen chat-template qwen-chat-template
      string-thinking`.split(/\s+/),
    thinkingTokenBudgetField: ["thinking_token_budget", "thinking_budget", "thinking_budget_tokens"],
    cacheControlFormat: ["anthropic"],
    promptCacheKeyMode: ["auto", "enabled", "disabled"],
    vllmPriority: { start: 0 },
    chatTemplateKwargs: { start: {} },
    chatTemplateArgs: { start: {} },
    openRouterRouting: { start: {} },
    vercelGatewayRouting: { start: {} },
  },
  Anthropic: {
    ...flags(`supportsEagerToolInputStreaming supportsCacheControlOnTools supportsTemperature supportsStrictTools
      supportsMidConvoToolChanges supportsMessageThreads forceAdaptiveThinking allowEmptySignature`),
    allowedFallbackModels: { start: [] },
  },
  Gemini: { ...flags("requiresToolCallId"), thinkingConfig: ["level", "budget"] },
  Bedrock: flags("supportsReasoningReplay"),
  "OpenAI, Anthropic": {
    ...flags("supportsLongCacheRetention supportsMidConvoEffort sendSessionAffinityHeaders"),
    sessionAffinityFormat: ["openai", "openai-nosession", "openrouter"],
  },
};

const shapes = new Map(Object.values(families).flatMap((fields) => Object.entries(fields)));

/** How a server departs from its protocol, under Pi's names. Only the fields that are set have a row. */
export function Compat({ of }: { of: Cell }): VNode {
  const names = Object.keys(objectOf(of.value));
  const [next, setNext] = useState("");
  const add = (): void => {
    const shape = shapes.get(next);
    at(of, next).set(Array.isArray(shape) ? shape[0] : shape?.start);
    setNext("");
  };
  return (
    <Fold title={t("Compatibility")} note={names.join(", ")} holds={of.value}>
      <div class="settings-field">
        {names.map((name) => (
          <div key={name} class="settings-pair">
            <code>{name}</code>
            <Value of={at(of, name)} name={name} />
            <IconButton icon={X} label={t("Remove {name}", { name })} onClick={() => at(of, name).set(undefined)} />
          </div>
        ))}
        <div class="settings-inline">
          <select
            class="input"
            aria-label={t("Field to add")}
            value={next}
            onChange={(event) => setNext(event.currentTarget.value)}
          >
            <option value="">{t("Field to add")}</option>
            {Object.entries(families).map(([family, fields]) => (
              <optgroup key={family} label={family}>
                {Object.keys(fields)
                  .filter((name) => !names.includes(name))
                  .sort()
                  .map((name) => (
                    <option key={name}>{name}</option>
                  ))}
              </optgroup>
            ))}
          </select>
          <Button disabled={next === ""} onClick={add}>
            {t("Add")}
          </Button>
        </div>
      </div>
    </Fold>
  );
}

function Value({ of, name }: { of: Cell; name: string }): VNode {
  const shape = shapes.get(name);
  if (Array.isArray(shape)) return <Select of={of} label={name} choices={shape} />;
  if (!shape) return <Loose of={of} label={name} />;
  // The row stays while its text is being replaced.
  const lasting = { value: of.value, set: (value = shape.start) => of.set(value) };
  if (typeof shape.start === "number") return <Amount of={lasting} label={name} min={-1e9} max={1e9} />;
  return <Json of={lasting} label={name} list={!isObject(shape.start)} />;
}
