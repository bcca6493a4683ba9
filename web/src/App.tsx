import type { VNode } from "preact";
import { Layers } from "./kit/Dialog";
import { lazy } from "./kit/hooks";
import { preferences } from "./preferences";
import { route } from "./route";

const Settings = lazy(async () => (await import("./settings/Settings")).Settings);

export function App(): VNode {
  const [page, part = ""] = route.value;
  return (
    <>
      {preferences.value && page === "settings" && <Settings tab={part} lead={null} />}
      <Layers />
    </>
  );
}
