import { t } from "../i18n";

/** Go's texts that have parts filled in. Those named {text} are Go's own too. */
export const templates = [
  "Run this as {user}?",
  "Sign in to {server}",
  "The MCP server {server} asks",
  "The MCP server {server} needs a sign-in: /mcp auth {name}",
  "The MCP server {server} did not connect: {error}",
  "The server does not take that: {error}",
  "The sign-in to {server} was cancelled.",
  "Signed out of {server}.",
  "There was no sign-in to {server}.",
  "{server} is enabled. {text}",
  "{server} is disabled. {text}",
  "{label} (optional)",
  "Let it and its subagents delegate down to depth {wanted}, in place of {cap}?",
  "Let it delegate once from depth {depth}, which is past its cap?",
  "Allow {n} subagents in all?",
  "{started} have been started, and {more} more are asked for. The cap is {cap}.",
  "Subagents have spent ${spent}. Let them spend ${more} more?",
  "Restores {text}",
  "Puts back only the other {text}",
  "Reverted a hunk of {file}. /rewind-undo takes that back.",
  "Brought back {text}. /rewind-redo takes that back.",
  "The sudo password is kept in memory until {time}. /sudo forget drops it.",
  "Reverted {text}. /rewind-undo takes that back.",
  "Rewound {text}. /rewind-undo takes that back.",
  "Not recorded: {text}.",
  "what commands changed in {folder}",
  "some of what commands changed in {folder}",
  "the move of {from} to {to}",
  "what a command changed, since {error}",
  "{n} files",
  "changes {path} outside the project",
  "matches your pattern {pattern}",
  "cannot be checked, since {text}",
  "it does not parse ({error})",
  "mode {before} → {after}",
];

const patterns = templates.map((template) => {
  const blanks = template.replace(/[.?$()]/g, "\\$&").replace("{n}", "(?<n>\\d+)");
  return { template, pattern: new RegExp(`^${blanks.replace(/\{(\w+)\}/g, "(?<$1>.+?)")}$`) };
});

const gateTitle = /^This (command|tool|edit|write) (.+)\.$/;
/** Go words nothing longer, and the patterns would be slow on it. */
const longest = 1000;

/** Translates what Go wrote, line by line. Any other text stays as it is. */
export function fromGo(text: string): string {
  return text.replace(/.+/g, (line) => (line.length > longest ? line : translate(line)));
}

function translate(line: string): string {
  if (t(line) !== line) return t(line);
  const [, subject, reasons] = gateTitle.exec(line) ?? [];
  if (subject && reasons)
    return t("{subject} {reasons}.", { subject: t(`This ${subject}`), reasons: translateList(reasons) });
  for (const { template, pattern } of patterns) {
    const parts = pattern.exec(line)?.groups;
    if (parts) return t(template, { ...parts, text: parts.text ? translate(parts.text) : "" });
  }
  const sentences = line.split(/(?<=\.) /);
  return sentences.length > 1 ? sentences.map(translate).join(" ") : line;
}

function translateList(reasons: string): string {
  const parts = reasons.split(/(, (?!since |merged )| and )/);
  return parts.map((part, index) => (index % 2 ? t(part) : translate(part))).join("");
}
