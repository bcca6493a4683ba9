import type { Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { existsSync } from "node:fs";
import type { llm, pi as wire } from "../../web/src/wire/types.gen";

const defaultTools = ["read", "bash", "edit", "write"];

/** Knows what one child has been told of Pi's session and choices. */
export class Mirror {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  /** The child reads a session's file itself, which spares Pi from encoding it. */
  #entries: number;
  #leaf?: string;
  #choice = "";
  #models = "";

  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#entries = existsSync(ctx.sessionManager.getSessionFile() ?? "") ? ctx.sessionManager.getEntries().length : 0;
  }

  /** What has changed in the session, if anything. */
  session(): wire.News | undefined {
    const { sessionManager } = this.#ctx;
    const leaf = sessionManager.getLeafId() ?? "";
    if (leaf === this.#leaf) return undefined;
    const entries = sessionManager.getEntries().slice(this.#entries);
    this.#entries += entries.length;
    this.#leaf = leaf;
    return { entries, leaf };
  }

  /** What has changed of the models and the active tools. */
  choices(offered: string[], foreignShell: boolean): wire.News {
    const { model, modelRegistry } = this.#ctx;
    const news: wire.News = {};
    const active = this.#pi.getActiveTools();
    const withheld = [...defaultTools, ...offered].filter((name) => !active.includes(name));
    const choice = { model: describe(model), thinking: this.#pi.getThinkingLevel(), withheld, foreignShell };

    const models = modelRegistry.getAvailable();
    const providers = [...new Set(models.map(({ provider }) => provider))];
    const flagged = providers.filter((provider) => modelRegistry.getProviderAuthStatus(provider).source === "runtime");
    const altered = [...modelRegistry.getRegisteredProviderIds(), ...flagged];
    if (this.#models !== (this.#models = JSON.stringify([providers, altered, models.length])))
      news.catalog = { models: models.flatMap((one) => describe(one) ?? []), altered };
    if (this.#choice !== (this.#choice = JSON.stringify(choice)) || news.catalog) news.choice = choice;
    return news;
  }
}

/** Leaves out what only the caller needs, such as headers, which may hold keys. */
function describe(model: Model<string> | undefined): llm.Model | undefined {
  if (!model) return undefined;
  const { id, name, api, provider, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens } = model;
  return { id, name, api, provider, reasoning, thinkingLevelMap, input, cost, contextWindow, maxTokens } as llm.Model;
}
