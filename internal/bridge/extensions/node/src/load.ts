// Runs the extensions' factories, which a new session and a reload do again.
import type { Extension, ExtensionRuntime, ModelRuntime, SourceInfo } from "@earendil-works/pi-coding-agent";
import type { extensions as wire } from "../../../../../web/src/wire/types.gen";
import { newLoader, pi } from "./kit.ts";
import { messageOf, within } from "./link.ts";
import { Registrations } from "./registrations.ts";

export interface Loaded {
  extensions: Extension[];
  runtime: ExtensionRuntime;
  models: ModelRuntime;
  registrations: Registrations;
  summary: wire.Loaded;
  /** The name of the extension with a path. */
  nameOf: (path: string) => string;
  listModels: () => Promise<wire.Providers>;
}

export async function load({ cwd, extensions: wanted, flags, afresh }: wire.Load): Promise<Loaded> {
  process.chdir(cwd);
  const loader = newLoader(cwd);
  if (afresh) {
    loader.loaded = true; // only then does it forget the modules that it has compiled
    await loader.reload();
  }
  const models = await pi.ModelRuntime.create({ allowModelNetwork: false });
  const runtime = pi.createExtensionRuntime();
  const setFlag = ({ name, value }: wire.Flag): unknown => runtime.flagValues.set(name, value ?? true);
  flags.forEach(setFlag);

  const extensions: Extension[] = [];
  const errors: Record<string, string> = {};
  for (const { name, source } of wanted) {
    const result = await within(name, () => loader.loadExtensionPaths([source.path], runtime));
    for (const { error } of result.errors) errors[name] = error;
    for (const extension of result.extensions) extensions.push(attribute(extension, source as SourceInfo));
  }
  const declared = extensions.flatMap((extension) => [...extension.flags.values()]);
  for (const { name, type } of declared) {
    const given = flags.find((flag) => flag.name === name);
    if (given && type === "boolean") runtime.flagValues.set(name, given.value !== "false" || given.apart);
  }

  const nameOf = (path: string): string => wanted.find(({ source }) => source.path === path)?.name ?? path;
  const registrations = new Registrations(models);
  registrations.takePending(runtime, (path, error) => (errors[nameOf(path)] = messageOf(error)));
  const summary = { errors, flags: Object.fromEntries(declared.map(({ name, type }) => [name, type])) };
  return { extensions, runtime, models, registrations, summary, nameOf, listModels: () => registrations.list() };
}

function attribute(extension: Extension, source: SourceInfo): Extension {
  for (const part of [extension, ...extension.tools.values(), ...extension.commands.values()]) part.sourceInfo = source;
  return extension;
}
