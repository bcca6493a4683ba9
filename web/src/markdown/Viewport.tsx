import { useSignal, type Signal } from "@preact/signals";
import { RotateCcw, ZoomIn, ZoomOut } from "lucide-preact";
import type { VNode } from "preact";
import { t } from "../i18n";
import { IconButton } from "../kit/controls";
import type { Picture } from "./diagram.worker";

/** `x` and `y` are how far the picture's centre is from the viewport's, in pixels. */
interface View {
  scale: number;
  x: number;
  y: number;
}

const fitted: View = { scale: 1, x: 0, y: 0 };
const zoomStep = 1.25;
const panStep = 40;

export function useView(): Signal<View> {
  return useSignal(fitted);
}

/** The point at `x`, `y` from the viewport's centre stays where it is. */
function zoomed(view: View, factor: number, x = 0, y = 0): View {
  const scale = Math.min(20, Math.max(0.25, view.scale * factor));
  const growth = scale / view.scale;
  return { scale, x: x + (view.x - x) * growth, y: y + (view.y - y) * growth };
}

const panned = (view: View, x: number, y: number): View => ({ ...view, x: view.x + x, y: view.y + y });

const keys: Partial<Record<string, (view: View) => View>> = {
  "+": (view) => zoomed(view, zoomStep),
  "=": (view) => zoomed(view, zoomStep),
  "-": (view) => zoomed(view, 1 / zoomStep),
  "0": () => fitted,
  ArrowLeft: (view) => panned(view, panStep, 0),
  ArrowRight: (view) => panned(view, -panStep, 0),
  ArrowUp: (view) => panned(view, 0, panStep),
  ArrowDown: (view) => panned(view, 0, -panStep),
};

export function ZoomButtons({ view }: { view: Signal<View> }): VNode {
  return (
    <>
      <IconButton
        icon={ZoomOut}
        label={t("Zoom out")}
        onClick={() => (view.value = zoomed(view.value, 1 / zoomStep))}
      />
      <IconButton icon={ZoomIn} label={t("Zoom in")} onClick={() => (view.value = zoomed(view.value, zoomStep))} />
      <IconButton icon={RotateCcw} label={t("Reset zoom")} onClick={() => (view.value = fitted)} />
    </>
  );
}

/** Shows a diagram as an image, in which nothing can run, be clicked or be fetched. */
export function Viewport({ picture, view }: { picture: Picture; view: Signal<View> }): VNode {
  const { scale, x, y } = view.value;
  const grip = useSignal({ x: 0, y: 0 });

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = keys[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    view.value = move(view.value);
  };
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top, width, height } = (event.currentTarget as Element).getBoundingClientRect();
    const factor = zoomStep ** Math.max(-1, Math.min(1, -event.deltaY / 25));
    view.value = zoomed(view.value, factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    grip.value = { x: event.clientX - x, y: event.clientY - y };
  };
  const onPointerMove = (event: PointerEvent): void => {
    if (!(event.currentTarget as Element).hasPointerCapture(event.pointerId)) return;
    view.value = { scale, x: event.clientX - grip.value.x, y: event.clientY - grip.value.y };
  };

  return (
    <div
      class="diagram-viewport"
      role="group"
      aria-label={t("Diagram: + and - zoom, 0 resets, the arrows move it")}
      tabIndex={0}
      {...{ onKeyDown, onWheel, onPointerDown, onPointerMove }}
    >
      <img
        src={picture.url}
        alt={t("Diagram")}
        width={picture.width}
        height={picture.height}
        draggable={false}
        style={{
          scale: String(scale),
          translate: `${x}px ${y}px`,
          aspectRatio: `${picture.width} / ${picture.height}`,
        }}
      />
    </div>
  );
}
