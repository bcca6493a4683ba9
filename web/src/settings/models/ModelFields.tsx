import { Plus } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../../i18n";
import { Button } from "../../kit/controls";
import { apis } from "../../wire/types.gen";
import { at, elementsOf, listOf, objectOf, type Cell } from "../form/cells";
import { Card, Field, Fields, Fold, Row } from "../form/fields";
import { Amount, Json, Loose, Secret, Select, Text, Toggle } from "../form/inputs";
import { Pairs } from "../form/Pairs";
import { levels } from "../levels";
import { Compat } from "./Compat";

const samplingNames = ["temperature", "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "seed"];

const namesIn = (cell: Cell): string => Object.keys(objectOf(cell.value)).join(", ");

export function Headers({ of }: { of: Cell }): VNode {
  return (
    <Fold title={t("Headers")} note={namesIn(of)} holds={of.value}>
      <Pairs
        of={of}
        label={t("Sent with each request")}
        help={t("A value may be $NAME or !command.")}
        control={(props) => <Secret {...props} />}
      />
    </Fold>
  );
}

export function ModelFields({ of }: { of: Cell }): VNode {
  const input = at(of, "input");
  const sees = {
    value: listOf(input.value).includes("image"),
    set: (on: unknown) => input.set(on ? ["text", "image"] : undefined),
  };
  const sampling = at(of, "samplingParams");
  const samplingByLevel = at(of, "samplingParamsByThinkingLevel");
  return (
    <>
      <Fields>
        <Field label={t("Model ID")}>
          <Text of={at(of, "id")} />
        </Field>
        <Field label={t("Model name")}>
          <Text of={at(of, "name")} />
        </Field>
        <Field label={t("Context window")}>
          <Amount of={at(of, "contextWindow")} min={1} placeholder="128000" />
        </Field>
        <Field label={t("Most output tokens")}>
          <Amount of={at(of, "maxTokens")} min={1} placeholder="16384" />
        </Field>
        <Field label={t("Base URL")}>
          <Text of={at(of, "baseUrl")} placeholder={t("The provider's")} />
        </Field>
        <Field label={t("API protocol")}>
          <Select of={at(of, "api")} choices={apis} placeholder={t("The provider's")} />
        </Field>
      </Fields>
      <Card>
        <Row label={t("Can think")}>
          <Toggle of={at(of, "reasoning")} fallback={false} />
        </Row>
        <Row label={t("Sees images")}>
          <Toggle of={sees} />
        </Row>
        <Cost of={at(of, "cost")} />
        <ThinkingLevels of={at(of, "thinkingLevelMap")} />
        <Fold title={t("Sampling")} note={namesIn(sampling)} holds={[sampling.value, samplingByLevel.value]}>
          <Pairs
            of={sampling}
            label={t("Parameters")}
            help={t("For the OpenAI protocols.")}
            suggestions={samplingNames}
            control={(props) => <Loose {...props} />}
          />
          <Field label={t("Changes by thinking level")}>
            <Json of={samplingByLevel} placeholder='{ "off": { "temperature": 0.7 } }' />
          </Field>
        </Fold>
        <Headers of={at(of, "headers")} />
        <Compat of={at(of, "compat")} />
      </Card>
    </>
  );
}

function Prices({ of }: { of: Cell }): VNode {
  const prices = { input: t("Input"), output: t("Output"), cacheRead: t("Cache read"), cacheWrite: t("Cache write") };
  return (
    <Fields tight>
      {Object.entries(prices).map(([key, label]) => (
        <Field key={key} label={label}>
          <Amount of={at(of, key)} fraction placeholder="0" />
        </Field>
      ))}
    </Fields>
  );
}

function Cost({ of }: { of: Cell }): VNode {
  const tiers = at(of, "tiers");
  return (
    <Fold title={t("Cost")} note={t("US dollars per million tokens")} holds={of.value}>
      <Prices of={of} />
      {elementsOf(tiers).map((tier, index) => (
        <fieldset key={index} class="settings-field settings-tier">
          <legend>{t("Tier {n}", { n: index + 1 })}</legend>
          <div class="settings-inline">
            <Field label={t("Above this many input tokens")}>
              <Amount of={at(tier, "inputTokensAbove")} />
            </Field>
            <Button onClick={tier.remove}>{t("Remove")}</Button>
          </div>
          <Prices of={tier} />
        </fieldset>
      ))}
      <div>
        <Button icon={Plus} onClick={() => tiers.set([...listOf(tiers.value), {}])}>
          {t("Add a tier")}
        </Button>
      </div>
    </Fold>
  );
}

function ThinkingLevels({ of }: { of: Cell }): VNode {
  return (
    <Fold title={t("Thinking levels")} note={namesIn(of)}>
      <p class="settings-help">
        {t("The server's word for each level. xhigh and max are offered only if they have one.")}
      </p>
      <div class="settings-field">
        {levels.map((level) => {
          const word = at(of, level);
          const hidden = word.value === null;
          return (
            <div key={level} class="settings-level">
              <code>{level}</code>
              <fieldset disabled={hidden}>
                <Text of={hidden ? { ...word, value: "" } : word} label={t("Word for {level}", { level })} />
              </fieldset>
              <label class="settings-inline">
                <input
                  type="checkbox"
                  aria-label={t("Hide {level}", { level })}
                  checked={hidden}
                  onChange={() => word.set(hidden ? undefined : null)}
                />
                {t("Hide")}
              </label>
            </div>
          );
        })}
      </div>
    </Fold>
  );
}
