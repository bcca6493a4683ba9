import type { preferences as wire } from "../../web/src/wire/types.gen";
import manifest from "../package.json";
import type { Backend } from "./backend";
import { invalid, isKey, isValid, save, setting } from "./settings";
import { language, t } from "./texts";

/** The settings that pages read. In a browser they are in studio.json. */
export const preferenceKeys = [
  "language",
  "chatFontSize",
  "chatSendShortcut",
  "chatMermaidTheme",
  "chatBackgroundImage",
  "chatBackgroundOpacity",
  "commitLanguage",
  "commitMessagePrompt",
  "commitModel",
] as const;

function stored(): wire.Values {
  return { theme: "auto", ...Object.fromEntries(preferenceKeys.map((key) => [key, setting(key)])) } as wire.Values;
}

export function inForce(): wire.Values {
  return { ...stored(), language: language() };
}

export function about(): wire.About {
  return {
    path: "",
    values: stored(),
    problems: invalid(preferenceKeys).map((name) => t("The setting {name} has a value that it cannot take.", { name })),
    commitLanguages: manifest.contributes.configuration.properties["archimedes.commitLanguage"].enum,
  };
}

export async function change({ key, value, was }: wire.Change, backend: Backend): Promise<void> {
  if (!isKey(key) || !preferenceKeys.some((known) => known === key) || (value !== undefined && !isValid(key, value)))
    throw new Error(t("The setting {name} has a value that it cannot take.", { name: `archimedes.${key}` }));
  if (was !== undefined && was !== setting(key) && value !== setting(key))
    throw Object.assign(new Error(t("VS Code's settings have changed since this page read them.")), {
      code: "changed",
    });
  if (key === "chatBackgroundImage" && typeof value === "string")
    await backend.call("preferences.background", { path: value });
  await save(key, value);
}
