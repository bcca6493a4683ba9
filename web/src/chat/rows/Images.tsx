import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../i18n";
import { Dialog } from "../../kit/Dialog";
import { useLoad } from "../../kit/hooks";
import { call } from "../../wire/client";
import type { chats, llm } from "../../wire/types.gen";

export function RowImages({ at }: { at: chats.RowRef }): VNode {
  const { value = [] } = useLoad((abort) => call("chats.images", at, abort), [at.epoch, at.index]);
  return (
    <div class="thumbnails">
      {value.map((image, i) => (
        <Thumbnail image={image} label={t("Image {n}", { n: i + 1 })} />
      ))}
    </div>
  );
}

export function Thumbnail({
  image,
  label,
  children,
}: {
  image: llm.Block;
  label: string;
  children?: ComponentChildren;
}): VNode {
  const [enlarged, setEnlarged] = useState(false);
  const source = `data:${image.mimeType ?? ""};base64,${image.data ?? ""}`;
  return (
    <div class="thumbnail">
      <button type="button" onClick={() => setEnlarged(true)}>
        <img src={source} alt={label} decoding="async" />
      </button>
      {children}
      {enlarged && (
        <Dialog title={label} size="large" onClose={() => setEnlarged(false)}>
          <img class="enlarged" src={source} alt={label} />
        </Dialog>
      )}
    </div>
  );
}
