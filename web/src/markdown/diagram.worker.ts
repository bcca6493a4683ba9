import mermaid, { type MermaidConfig } from "mermaid";
import { serve } from "./offload";

export interface Sketch {
  source: string;
  theme: string;
}

export interface Picture {
  url: string;
  width: number;
  height: number;
}

serve(async ({ source, theme }: Sketch): Promise<Picture> => {
  const { svg, width, height } = await mermaid.render("diagram", source, {
    // The source may not choose a theme, since the paper behind it goes by ours.
    config: { theme: theme as MermaidConfig["theme"], securityLevel: "strict", secure: ["theme", "darkMode"] },
  });
  return { url: `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`, width, height };
});
