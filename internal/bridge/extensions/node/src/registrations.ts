// The providers and virtual models that extensions register.
import type { ExtensionRunner, ExtensionRuntime, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { extensions as wire, llm } from "../../../../../web/src/wire/types.gen";

type ProviderActions = Required<NonNullable<Parameters<ExtensionRunner["bindCore"]>[2]>>;

export class Registrations {
  readonly #models: ModelRuntime;
  readonly #virtual = new Set<string>();
  onChange: () => void = () => undefined;

  constructor(models: ModelRuntime) {
    this.#models = models;
  }

  readonly actions: ProviderActions = {
    registerProvider: (name, config) => this.#change(() => this.#models.registerProvider(name, config)),
    registerNativeProvider: (provider) => this.#change(() => this.#models.registerNativeProvider(provider)),
    unregisterProvider: (name) => this.#change(() => this.#models.unregisterProvider(name)),
    unregisterVirtualModel: (provider, id) => this.#change(() => this.#models.unregisterVirtualModel(provider, id)),
    registerVirtualModel: (definition) => {
      this.#virtual.add(definition.provider);
      this.#change(() => this.#models.registerVirtualModel(definition));
    },
  };

  #change(make: () => void): void {
    make();
    this.onChange();
  }

  /** Carries out what the factories asked for, so that the models can be listed before there is a session. */
  takePending(runtime: ExtensionRuntime, fail: (path: string, error: unknown) => void): void {
    const take = <T extends { extensionPath: string }>(pending: T[], register: (one: T) => void): void => {
      for (const one of pending.splice(0)) {
        try {
          register(one);
        } catch (error) {
          fail(one.extensionPath, error);
        }
      }
    };
    const { actions } = this;
    take(runtime.pendingProviderRegistrations, ({ name, config }) => actions.registerProvider(name, config));
    take(runtime.pendingNativeProviderRegistrations, ({ provider }) => actions.registerNativeProvider(provider));
    take(runtime.pendingVirtualModelRegistrations, ({ definition }) => actions.registerVirtualModel(definition));
  }

  ids(): string[] {
    return [...new Set([...this.#models.getRegisteredProviderIds(), ...this.#virtual])];
  }

  /** Lists the models that have credentials. Their headers stay here, since those may hold keys. */
  async list(): Promise<wire.Providers> {
    const ids = this.ids();
    const lists = await Promise.all(ids.map((id) => this.#models.getAvailable(id)));
    return { ids, models: lists.flat().map((model) => ({ ...model, headers: undefined }) as object as llm.Model) };
  }
}
