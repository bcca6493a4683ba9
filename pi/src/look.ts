import type { Theme } from "@earendil-works/pi-coding-agent";
import { backgroundAnsi, colorToRgb, foregroundAnsi, getCapabilities } from "@earendil-works/pi-tui";
import type { pi as wire, termTheme } from "../../web/src/wire/types.gen";

const faint = "\x1b[2m";

/** Pi's own sequences keep the terminal's palette. */
export function lookOf(theme: Theme, width: number, height: number): wire.Look {
  const mode = theme.getColorMode();
  const colors = Object.entries(theme.colors).map(([role, color]): [string, termTheme.Color] => {
    const { r, g, b } = colorToRgb(color);
    const isBackground = role.endsWith("Bg");
    const own = isBackground ? theme.getBgAnsi(role as never) : theme.getFgAnsi(role as never);
    return [
      role,
      {
        Fg: isBackground || own.includes(faint) ? foregroundAnsi(color, mode) : own, // views end only the colour
        Bg: isBackground ? own : backgroundAnsi(color, mode),
        RGB: Buffer.from([r, g, b]).toString("base64"),
      },
    ];
  });
  const Colors = Object.fromEntries(colors);
  const Links = getCapabilities().hyperlinks;
  return {
    width,
    height,
    trueColor: mode === "truecolor",
    theme: {
      Name: theme.name ?? "",
      Dark: theme.appearance === "dark",
      Background: "AAAA",
      Colors,
      Colorless: false,
      Links,
    },
  };
}
