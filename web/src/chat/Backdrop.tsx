import type { VNode } from "preact";
import { useLoad } from "../kit/hooks";
import { report } from "../kit/toasts";
import { preferences } from "../preferences";
import { call } from "../wire/client";

/** The picture that was loaded last, which the next chat shows too. */
let loaded: { path: string; source: Promise<string | undefined> } | undefined;

async function fetchPicture(): Promise<string | undefined> {
  try {
    const { mimeType, data } = await call("preferences.background", {});
    return `data:${mimeType};base64,${data}`;
  } catch (error) {
    report(error);
    return undefined;
  }
}

export function Backdrop(): VNode | null {
  const { chatBackgroundImage: path = "", chatBackgroundOpacity: opacity } = preferences.value ?? {};
  const { value } = useLoad(async () => {
    if (loaded?.path !== path) loaded = path ? { path, source: fetchPicture() } : undefined;
    return loaded?.source;
  }, [path]);
  return value ? <img class="backdrop" src={value} alt="" style={{ opacity }} /> : null;
}
