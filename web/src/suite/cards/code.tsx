import { Braces, Globe, ScanSearch } from "lucide-preact";
import type { VNode } from "preact";
import { member, Output, type Card } from "../../chat/rows/CardView";
import { FileName } from "../../editor/FileName";
import { t } from "../../i18n";
import { Markdown } from "../../markdown/Markdown";
import type { lsp, review, transcript, webfetch } from "../../wire/types.gen";

type Row = transcript.Row;

/** A stored session may hold anything under a name. */
function listOf(details: unknown, name: string): Record<string, unknown>[] {
  const list = (Object(details) as Record<string, unknown>)[name];
  return Array.isArray(list) ? list.map((item) => Object(item) as Record<string, unknown>) : [];
}

function Where({ path, line }: { path: string; line: number }): VNode {
  return (
    <code class="where">
      <FileName of={`${path}:${line}`}>{`${path}:${line}`}</FileName>
    </code>
  );
}

function Places({ places, kind = "" }: { places: lsp.Place[]; kind?: string }): VNode {
  return (
    <ul class={`places ${kind}`} tabIndex={0}>
      {places.map(({ path, line, text }) => (
        <li>
          <Where path={path} line={line} />
          <span>{text}</span>
        </li>
      ))}
    </ul>
  );
}

export function lookupCard({ args, details }: Row): Partial<Card> {
  const titles = new Map([
    ["definition", t("Definition")],
    ["references", t("References")],
  ]);
  const places = listOf(details, "places").map((place) => ({
    path: member(place, "path"),
    line: Number(place.line),
    text: member(place, "text"),
  }));
  const count = places.length + (Number((Object(details) as Partial<lsp.Details>).more) || 0);
  return {
    icon: Braces,
    title: titles.get(member(args, "action")) ?? t("Symbols"),
    subject: member(args, "symbol") || member(args, "path"),
    ...(places.length > 0 && { note: t("{count} found", { count }), body: () => <Places places={places} /> }),
  };
}

export function fetchCard({ args, details }: Row): Partial<Card> {
  const { page = 1, pages = 1 } = Object(details) as Partial<webfetch.Details>;
  const note = [member(details, "title"), pages > 1 && t("page {page} of {pages}", { page, pages })];
  return { icon: Globe, title: t("Fetch"), subject: member(args, "url"), note: note.filter(Boolean).join(" · ") };
}

/** Adds the errors that a language server found after a call. */
export function withProblems({ details }: Row, card: Card): Card {
  const places = listOf(details, "problems").map((problem) => ({
    path: member(problem, "filePath"),
    line: Number(problem.line) + 1,
    text: member(problem, "message"),
  }));
  if (places.length === 0) return card;
  const list = <Places places={places} kind="problems" />;
  return {
    ...card,
    glimpse: list,
    body: () => (
      <>
        {card.body?.()}
        {list}
      </>
    ),
  };
}

export function lateErrorsCard({ text }: Row): Card {
  return { icon: Braces, title: t("New errors"), open: true, body: () => <Output text={text} /> };
}

export function reviewCard({ details, text }: Row): Card | undefined {
  const target = member(details, "target");
  if (!target) return undefined;
  const findings = listOf(details, "findings");
  return {
    icon: ScanSearch,
    title: t("Review"),
    note: `${target} · ${findings.length > 0 ? t("{count} found", { count: findings.length }) : t("No findings")}`,
    framed: true,
    open: true,
    body: () => (
      <div class="review">
        <Markdown text={member(details, "summary") || text} />
        {findings.map((finding: Partial<review.Finding>) => (
          <Finding finding={finding} />
        ))}
      </div>
    ),
  };
}

function Finding({ finding }: { finding: Partial<review.Finding> }): VNode {
  const severity = member(finding, "severity");
  const label = severity === "high" ? t("High") : severity === "medium" ? t("Medium") : t("Low");
  return (
    <div class="finding">
      <p>
        <span class="severity" data-severity={severity}>
          {label}
        </span>
        <strong>{member(finding, "title")}</strong>
        <Where path={member(finding, "file")} line={Number(finding.line)} />
      </p>
      <Markdown text={member(finding, "detail")} />
    </div>
  );
}
