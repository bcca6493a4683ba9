import { CodeXml, Maximize2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { CopyButton, IconButton, Notice, Spinner } from "../kit/controls";
import { Dialog } from "../kit/Dialog";
import { useLoad } from "../kit/hooks";
import { isDark, preferences } from "../preferences";
import { Code } from "./Code";
import type { Picture, Sketch } from "./diagram.worker";
import { Offload } from "./offload";
import { useView, Viewport, ZoomButtons } from "./Viewport";
import "./diagram.css";

const seconds = 20;
const painter = new Offload<Sketch, Picture>(() => import("./diagram.worker?worker&inline"), {
  seconds,
  remembered: 100,
});

export function Diagram({ source }: { source: string }): VNode {
  const chosen = preferences.value?.chatMermaidTheme ?? "default";
  const theme = chosen === "default" && isDark.value ? "dark" : chosen;
  const loaded = useLoad(async () => ({ theme, ...(await painter.run({ source, theme })) }), [source, theme]);
  const known = painter.known({ source, theme });
  const outcome = known ? { theme, ...known } : loaded.value;
  const picture = outcome?.value;
  const [showsSource, setShowsSource] = useState(false);
  const [enlarged, setEnlarged] = useState(false);
  const view = useView();

  return (
    <div class="fence diagram" data-diagram-theme={outcome?.theme} aria-busy={!outcome}>
      <div class="fence-head">
        <span class="ellipsis">mermaid</span>
        {!outcome && <Spinner label={t("Drawing the diagram")} />}
        {picture && !showsSource && <ZoomButtons view={view} />}
        {picture && (
          <>
            <IconButton icon={Maximize2} label={t("Enlarge")} onClick={() => setEnlarged(true)} />
            <IconButton
              icon={CodeXml}
              label={t("Show source")}
              aria-pressed={showsSource}
              onClick={() => setShowsSource(!showsSource)}
            />
          </>
        )}
        <CopyButton text={source} label={t("Copy code")} />
      </div>
      {picture && !showsSource ? <Viewport picture={picture} view={view} /> : <Code text={source} />}
      {outcome && !picture && (
        <Notice tone="warning">
          {t("The diagram cannot be drawn: {reason}", {
            reason: outcome.error ?? t("it took more than {n} seconds", { n: seconds }),
          })}
        </Notice>
      )}
      {picture && enlarged && <Enlarged picture={picture} onClose={() => setEnlarged(false)} />}
    </div>
  );
}

function Enlarged({ picture, onClose }: { picture: Picture; onClose: () => void }): VNode {
  const view = useView();
  return (
    <Dialog title={t("Diagram")} size="large" onClose={onClose} footer={<ZoomButtons view={view} />}>
      <Viewport picture={picture} view={view} />
    </Dialog>
  );
}
