import { Search } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../i18n";
import { Button, Spinner } from "../../kit/controls";
import { attempt } from "../../kit/toasts";
import { call } from "../../wire/client";
import { at, listOf, objectOf, textOf, type Cell } from "../form/cells";
import { Select } from "../form/inputs";

const idOf = (model: unknown): string => textOf(objectOf(model).id);

/** Asks a provider's server for its models, and adds those that the person picks. */
export function Offered({ id, provider }: { id?: string; provider: Cell }): VNode {
  const [offer, setOffer] = useState<{ typed: string; baseUrl: string; models: unknown[] }>();
  const [asking, setAsking] = useState(false);
  const typed = textOf(at(provider, "baseUrl").value);
  const ask = async (): Promise<void> => {
    setAsking(true);
    const address = { provider: id, baseUrl: typed, apiKey: textOf(at(provider, "apiKey").value) };
    setOffer({ typed, ...(await call("models.find", address).finally(() => setAsking(false))) });
  };
  if (offer?.typed !== typed && offer?.baseUrl !== typed) {
    return (
      <div class="settings-inline">
        <Button icon={Search} disabled={typed === "" || asking} onClick={() => attempt(ask())}>
          {t("List the server's models")}
        </Button>
        {asking && <Spinner />}
      </div>
    );
  }
  const listed = listOf(at(provider, "models").value).filter((model) => Object.keys(objectOf(model)).length > 0);
  const add = (id: unknown): void => {
    const models = [...listed, ...offer.models.filter((model) => idOf(model) === id)];
    provider.set({ ...objectOf(provider.value), baseUrl: offer.baseUrl, models });
  };
  const label = t("Add one of the server's models");
  const choices = offer.models.map(idOf).filter((id) => !listed.some((model) => idOf(model) === id));
  return (
    <Select of={{ value: undefined, set: add }} label={label} placeholder={label} choices={choices} name={textOf} />
  );
}
