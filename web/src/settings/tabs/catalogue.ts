import { t } from "../../i18n";
import { levels } from "../levels";
import { choice, exact, json, lines, number, table, text, toggle, type Control } from "./controls";

export interface Setting {
  /** Its path in settings.json. */
  key: string;
  label: string;
  help?: string;
  control: Control;
  /** Only Pi acts on it. */
  pi?: boolean;
}

function ours(key: string, label: string, control: Control, help?: string): Setting {
  return { key, label, control, help };
}

const pis: typeof ours = (...parts) => ({ ...ours(...parts), pi: true });

export function catalogue(): { title: string; settings: Setting[] }[] {
  const detected = choice("auto", ["auto", true, false]);
  const queue = choice("one-at-a-time", ["one-at-a-time", "all"]);
  const groups: Record<string, Setting[]> = {
    [t("Model & Thinking")]: [
      ours("defaultProvider", t("Default provider"), text(t("Automatic"))),
      ours("defaultModel", t("Default model"), text(t("Automatic"))),
      ours("defaultThinkingLevel", t("Thinking level"), choice("medium", levels), t("The level of a new session.")),
      ours("modelThinkingLevels", t("Thinking level by model"), table(t("As provider/model."), levels)),
      ...["minimal", "low", "medium", "high"].map((level) =>
        ours(`thinkingBudgets.${level}`, t("Token budget at {level}", { level }), number()),
      ),
      ours("hideThinkingBlock", t("Fold thinking"), toggle(false)),
      pis(
        "cacheWarming",
        t("Cache warming"),
        choice("idle", ["off", "streaming", "idle"]),
        t("Keeps the provider's prompt cache alive."),
      ),
    ],
    [t("Tools")]: [
      ours(
        "defaultTools",
        t("Default tools"),
        lines,
        t("Plain names replace the defaults; +name adds a tool and -name removes one."),
      ),
      pis(
        "codemode.mode",
        t("Codemode"),
        choice("on", ["on", "only"]),
        t("With only, the model reaches other tools through scripts alone."),
      ),
      pis(
        "codemode.inlineBudget",
        t("Codemode inline budget"),
        number(0),
        t("Tokens that the prompt may spend on declaring tools."),
      ),
      ours("images.autoResize", t("Shrink images"), toggle(true), t("Send images at no more than 2000 pixels.")),
      ours("images.blockImages", t("Send no images"), toggle(false)),
    ],
    [t("Shell")]: [
      ours("shellPath", t("Shell program"), text(t("Automatic"))),
      ours("shellCommandPrefix", t("Run before each command"), exact(1)),
      pis("npmCommand", t("npm command"), lines),
      pis("selfUpdateCommand", t("Update command"), lines),
    ],
    [t("UI & Display")]: [
      ours("theme", t("Terminal theme"), text("system")),
      ours(
        "tuiMode",
        t("Screen mode"),
        choice("fullscreen", ["fullscreen", "regular"]),
        t("regular uses the terminal's own scrollback."),
      ),
      ours("fullscreenScrollbar", t("Scrollbar"), choice("auto", ["auto", "always", "hidden"])),
      ours("fullscreenExitOutput", t("Left on exit"), choice("transcript", ["transcript", "resume-hint"])),
      ours("fullscreenCopyOnSelect", t("Copy on select"), toggle(true)),
      ours("fullscreenWheelScrollLines", t("Lines per wheel step"), number("auto", { min: 1, max: 100, word: "auto" })),
      ours(
        "quietStartup",
        t("Quiet startup"),
        choice(false, [true, false, "header"]),
        t("header hides only the list of what is loaded."),
      ),
      ours(
        "defaultProjectTrust",
        t("Trust new projects"),
        choice("ask", ["ask", "always", "never"]),
        t("For projects without a saved decision."),
      ),
      ours("doubleEscapeAction", t("Esc twice opens"), choice("tree", ["tree", "fork", "none"])),
      ours(
        "treeFilterMode",
        t("Tree filter"),
        choice("default", ["default", "no-tools", "user-only", "labeled-only", "all"]),
      ),
      ours("externalEditor", t("External editor"), text("$VISUAL, $EDITOR")),
      ours("editorPaddingX", t("Editor margin"), number(0, { max: 3 })),
      ours("outputPad", t("Transcript margin"), choice(1, [0, 1])),
      ours("autocompleteMaxVisible", t("Completions shown"), number(5, { min: 3, max: 20 })),
      pis("showHardwareCursor", t("Use the terminal's cursor"), toggle(false)),
      pis("collapseChangelog", t("Short changelog"), toggle(false)),
      pis("notices.cacheMisses", t("Notify of cache misses"), toggle(false)),
      pis("notices.cacheWarming", t("Notify of the cost of cache warming"), toggle(false)),
      pis("notices.compactionCosts", t("Notify of the cost of summaries"), toggle(false)),
      pis("notices.reasoningDrops", t("Notify of dropped reasoning"), toggle(false)),
    ],
    [t("Terminal")]: [
      ours("terminal.showTerminalProgress", t("Progress in the tab (OSC 9;4)"), toggle(false)),
      ours("terminal.hyperlinks", t("Hyperlinks (OSC 8)"), detected),
      ours("terminal.trueColor", t("True colour"), detected),
      ours("terminal.images", t("Image protocol"), choice("auto", ["auto", "kitty", "iterm2", false])),
      ours("terminal.showImages", t("Show images"), toggle(true)),
      ours("terminal.imageWidthCells", t("Image width in columns"), number(60, { min: 1 })),
      pis("terminal.clearOnShrink", t("Clear emptied rows"), toggle(false)),
    ],
    [t("Network")]: [
      ours(
        "httpProxy",
        t("HTTP proxy"),
        { ...text("http://proxy:8080"), whole: true },
        t("Read when the program starts."),
      ),
      ours(
        "httpIdleTimeoutMs",
        t("Reply timeout (ms)"),
        number(300000, { word: "disabled" }),
        t("How long a reply may make no progress."),
      ),
      pis("transport", t("Transport"), choice("auto", ["auto", "sse", "websocket", "websocket-cached"])),
      pis("websocketConnectTimeoutMs", t("WebSocket timeout (ms)"), number(15000, { word: "disabled" })),
    ],
    [t("Retry")]: [
      ours(
        "retry.enabled",
        t("Retry failed requests"),
        toggle(true),
        t("After a network fault, a server error or a rate limit."),
      ),
      ours("retry.maxRetries", t("Retries in a row"), number(3)),
      ours("retry.baseDelayMs", t("First delay (ms)"), number(2000)),
      ours("retry.maxAgentDelayMs", t("Longest delay (ms)"), number(60000)),
      ours(
        "retry.provider.timeoutMs",
        t("Request timeout (ms)"),
        number(),
        t("It takes the place of the reply timeout."),
      ),
      ours("retry.provider.maxRetryDelayMs", t("Longest delay that a server may ask for (ms)"), number(60000)),
      pis("retry.provider.maxRetries", t("Retries inside the provider's client"), number(0)),
    ],
    [t("Compaction")]: [
      ours(
        "compaction.enabled",
        t("Compact automatically"),
        toggle(true),
        t("Summarise older messages when the context is nearly full."),
      ),
      ours(
        "compaction.reserveTokens",
        t("Reserved tokens"),
        number(16384),
        t("Compact when fewer than this are free."),
      ),
      ours("compaction.keepRecentTokens", t("Recent tokens to keep"), number(20000)),
      ours(
        "compaction.modelOverrides",
        t("Compaction by model"),
        json('{ "provider/model": { "reserveTokens": 8000 } }'),
      ),
    ],
    [t("Branch Summary")]: [
      ours("branchSummary.skipPrompt", t("Leave a branch without asking"), toggle(false), t("No summary is made.")),
      pis("branchSummary.reserveTokens", t("Tokens reserved for the summary"), number(16384)),
    ],
    [t("Message Delivery")]: [
      ours("steeringMode", t("Steering messages"), queue, t("How many queued ones a turn takes.")),
      ours("followUpMode", t("Follow-up messages"), queue, t("How many queued ones a turn takes.")),
    ],
    [t("Sessions")]: [
      ours("sessionDir", t("Session directory"), text(t("Default"))),
      pis("sessionShareDestination", t("Share sessions to"), choice("auto", ["auto", "gist", "radius"])),
    ],
    [t("Model Cycling")]: [
      ours("enabledModels", t("Models to cycle through"), lines, t("Patterns, such as anthropic/* or sonnet:high.")),
    ],
    Markdown: [
      pis("markdown.codeBlockIndent", t("Indent of code blocks"), exact()),
      pis("markdown.mermaid", t("Diagrams in the terminal"), choice("streaming", ["off", "final", "streaming"])),
    ],
    [t("Resources")]: [
      ours(
        "packages",
        t("Packages"),
        json('["npm:some-package"]'),
        t("Pi installs them. Archimedes loads their skills, prompts and themes."),
      ),
      pis("extensions", t("Extension paths"), lines),
      ours("skills", t("Skill paths"), lines),
      ours("prompts", t("Template paths"), lines),
      ours("themes", t("Theme paths"), lines),
      ours("enableSkillCommands", t("Offer skills as commands"), toggle(true)),
    ],
    [t("Warnings")]: [
      pis("warnings.anthropicExtraUsage", t("Warn of paid extra usage at Anthropic"), toggle(true)),
      pis("enableAnalytics", t("Share analytics"), toggle(false)),
    ],
  };
  return Object.entries(groups).map(([title, settings]) => ({ title, settings }));
}
