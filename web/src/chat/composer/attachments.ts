import { t } from "../../i18n";
import { report } from "../../kit/toasts";
import type { llm } from "../../wire/types.gen";
import type { Draft } from "../draft";

export const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** All of a message must fit in one call, as base64. */
const mostMegabytes = 40;

/** A file that is refused does not keep the others out. */
export async function attach(draft: Draft, files: File[]): Promise<void> {
  for (const file of files) await attachOne(draft, file).catch(report);
}

async function attachOne(draft: Draft, file: File): Promise<void> {
  if (!imageTypes.includes(file.type)) {
    throw new Error(t("{name} is no PNG, JPEG, GIF or WebP image. Mention other files with @.", { name: file.name }));
  }
  const held = draft.images.peek().reduce((sum, { data = "" }) => sum + (data.length * 3) / 4, 0);
  if (held + file.size > mostMegabytes << 20) {
    throw new Error(t("The images of one message may take {n} MB in all", { n: mostMegabytes }));
  }
  if (!(await isReadable(file))) throw new Error(t("{name} is damaged, and cannot be read", { name: file.name }));
  const image = await read(file);
  draft.edit({ images: [...draft.images.peek(), image] });
}

async function isReadable(file: File): Promise<boolean> {
  const picture = await createImageBitmap(file).catch(() => undefined);
  picture?.close();
  return picture !== undefined;
}

function read(file: File): Promise<llm.Block> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ type: "image", mimeType: file.type, data: (reader.result as string).split(",")[1] });
    reader.onerror = () => reject(new Error(reader.error?.message));
    reader.readAsDataURL(file);
  });
}
