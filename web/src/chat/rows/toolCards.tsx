import {
  EyeOff,
  FilePen,
  FilePlus,
  FileText,
  FolderOpen,
  FolderSearch,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-preact";
import type { VNode } from "preact";
import { plural, t } from "../../i18n";
import { countChanges } from "../../markdown/changes";
import { Code } from "../../markdown/Code";
import { Diff, LineCounts, type DiffProps } from "../../markdown/Diff";
import type { filediff, transcript } from "../../wire/types.gen";
import { member, Output, type Card } from "./CardView";
import { FileDiffs } from "./FileDiffs";

const glimpsedLines = 4;
const foldAfter = 16;
const openedDiffs = 3;

export function toolCard(row: transcript.Row): Card {
  const path = member(row.args, "path", "file_path", "file", "filename");
  const at = (object: unknown, line: string): string =>
    `${path}:${Number((Object(object) as Record<string, unknown>)[line]) || 1}`;
  const plain = {
    body: row.text ? () => <Output text={row.text} /> : undefined,
    glimpse: row.failed && <Ending row={row} />,
  };
  switch (row.name) {
    case "read": {
      const source = (): VNode => <Code text={row.text} path={path} />;
      return {
        ...plain,
        icon: FileText,
        title: t("Read"),
        subject: path,
        file: at(row.args, "offset"),
        note: row.lines !== undefined && plural(row.lines, "{n} line", "{n} lines"),
        ...(row.text && !row.failed && { body: source }),
      };
    }
    case "grep":
      return { ...plain, icon: Search, title: t("Search"), subject: member(row.args, "pattern"), note: path };
    case "find":
      return { ...plain, icon: FolderSearch, title: t("Find"), subject: member(row.args, "pattern"), note: path };
    case "ls":
      return { ...plain, icon: FolderOpen, title: t("List"), subject: path || "." };
    case "bash":
      return commandCard(t("Run"), member(row.args, "command", "cmd"), row);
    case "edit": {
      const change = changeIn(row);
      return {
        ...plain,
        icon: FilePen,
        title: t("Edit"),
        subject: path,
        file: at(row.details, "firstChangedLine"),
        framed: true,
        ...(change && changed(path, change)),
      };
    }
    case "write": {
      const created = !row.failed && member(row.args, "content", "contents", "text", "file_text");
      const change = changeIn(row) ?? (created && { created });
      return {
        ...plain,
        icon: FilePlus,
        title: t("Write"),
        subject: path,
        file: at(row.details, "firstChangedLine"),
        framed: true,
        ...(change && changed(path, change)),
      };
    }
    default:
      return { ...plain, icon: Wrench, title: row.name ?? "", body: () => <Exchange row={row} /> };
  }
}

export function shellCard(row: transcript.Row): Card {
  const { name = "", exitCode, live } = row;
  const note = exitCode ? t("exit code {code}", { code: exitCode }) : !live && exitCode === undefined && t("Stopped");
  const card = { ...commandCard(t("You ran"), name, row), note, open: !live };
  if (!row.private) return card;
  return { ...card, icon: EyeOff, title: t("You ran privately"), note: note || t("not shown to the model") };
}

export function commandCard(title: string, command: string, row: transcript.Row): Card {
  const set = Object(row.details) as filediff.Set;
  const diffs = set.changedFiles && <FileDiffs set={set} opened={openedDiffs} foldAfter={foldAfter} />;
  const body = (): VNode => (
    <>
      <Code text={command} language="bash" />
      {row.text && <Output text={row.text} />}
      {diffs}
    </>
  );
  return {
    icon: SquareTerminal,
    title,
    subject: command,
    framed: true,
    body,
    glimpse: (row.text || diffs) && (
      <>
        {row.text && <Ending row={row} />}
        {diffs}
      </>
    ),
  };
}

function changeIn({ details }: transcript.Row): DiffProps["change"] | undefined {
  const [patch, listing] = [member(details, "patch"), member(details, "diff")];
  return patch ? { patch } : listing ? { listing } : undefined;
}

function changed(path: string, change: DiffProps["change"]): Partial<Card> {
  const note = <LineCounts {...countChanges(change)} />;
  return { open: true, note, body: () => <Diff path={path} change={change} foldAfter={foldAfter} /> };
}

/** The reason for a failure, or else the last lines. */
function Ending({ row: { text, reason } }: { row: transcript.Row }): VNode {
  const lines = reason ?? text.slice(-600).trim().split("\n").slice(-glimpsedLines);
  return <pre class="output ending">{lines.join("\n")}</pre>;
}

/** A call's arguments and its result. */
export function Exchange({ row }: { row: transcript.Row }): VNode {
  return (
    <>
      <Code text={JSON.stringify(row.args ?? {}, null, 2)} language="json" />
      {row.text && <Output text={row.text} />}
    </>
  );
}
