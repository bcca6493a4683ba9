// The completions of the extensions' commands, and of the providers that they add.
import type { AutocompleteProviderFactory } from "@earendil-works/pi-coding-agent";
import type { AutocompleteProvider, SlashCommand } from "@earendil-works/pi-tui";
import type { remote } from "../../../../../../web/src/wire/types.gen";
import { tui } from "../kit.ts";
import { origin } from "../link.ts";
import type { Session } from "../session.ts";
import { look } from "./look.ts";

export class Completions {
  readonly #session: Session;
  readonly #wrappers: AutocompleteProviderFactory[] = [];
  #forOurs: AutocompleteProvider | undefined;
  #forTheirs: AutocompleteProvider | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  add(wrapper: AutocompleteProviderFactory): void {
    this.#wrappers.push(wrapper);
    this.#forOurs = undefined;
    this.#forTheirs = undefined;
  }

  any(): boolean {
    return this.#wrappers.length > 0 || this.#commands().some((command) => "getArgumentCompletions" in command);
  }

  #commands(): SlashCommand[] {
    const { runner, mirror } = this.#session;
    const own = runner.getRegisteredCommands().map((command) => ({ ...command, name: command.invocationName }));
    const others = [...(look?.commands ?? []), ...mirror.offering.commands];
    return [...own, ...others.filter(({ name }) => !own.some((command) => command.name === name))];
  }

  /** Go's editor completes the names of commands and files itself, so for it only arguments are left. */
  #chain(onlyArguments: boolean): AutocompleteProvider {
    const stock = (): AutocompleteProvider =>
      new tui.CombinedAutocompleteProvider(this.#commands(), this.#session.opened.cwd);
    const base: AutocompleteProvider = {
      getSuggestions: async (lines, line, column, options) => {
        const isArgument = line === 0 && /^\/\S+ /.test(lines[0]?.slice(0, column) ?? "") && !options.force;
        return onlyArguments && !isArgument ? null : stock().getSuggestions(lines, line, column, options);
      },
      applyCompletion: (...args) => stock().applyCompletion(...args),
    };
    return this.#wrappers.reduce((inner, wrap) => wrap(inner), base);
  }

  /** For an extension's editor. It follows providers that are added later. */
  forEditor(): AutocompleteProvider {
    const current = (): AutocompleteProvider => (this.#forTheirs ??= this.#chain(false));
    return {
      triggerCharacters: current().triggerCharacters,
      getSuggestions: (...args) => current().getSuggestions(...args),
      applyCompletion: (...args) => current().applyCompletion(...args),
    };
  }

  /** Each completion has the whole of the text before the caret, as it would be afterwards. */
  async offer({ before, asked }: remote.Query): Promise<remote.Completion[]> {
    const provider = (this.#forOurs ??= this.#chain(true));
    const lines = before.split("\n");
    const at = [lines.length - 1, lines.at(-1)?.length ?? 0] as const;
    const force = asked && !/^\/\S+ /.test(before);
    const found = await provider.getSuggestions(lines, ...at, { signal: origin().signal as AbortSignal, force });
    return (found?.items ?? []).slice(0, 100).map((item) => ({
      label: item.label,
      detail: item.description ?? "",
      before: provider.applyCompletion([...lines], ...at, item, found?.prefix ?? "").lines.join("\n"),
    }));
  }
}
