// Readers of the details that sessions keep. Older programs wrote other shapes, and a file may hold anything.
import { member } from "../../chat/rows/CardView";
import type { todo } from "../../wire/types.gen";
import { phases, type Run } from "../fleet/runs";

type Members = Record<string, unknown>;

function membersOf(value: unknown): Members {
  return Object(value) as Members;
}

function listOf(object: unknown, name: string): unknown[] {
  const list = membersOf(object)[name];
  return Array.isArray(list) ? list : [];
}

function numberOf(object: unknown, name: string): number {
  const value = membersOf(object)[name];
  return typeof value === "number" ? value : 0;
}

export function todosOf(details: unknown): todo.Item[] {
  return listOf(details, "todos").map((item) => {
    const status = membersOf(item).done === true ? "completed" : member(item, "status").replace("-", "_");
    return {
      content: member(item, "content", "title", "text"),
      description: member(item, "description"),
      status: status === "completed" || status === "in_progress" ? status : "pending",
    };
  });
}

export function answersOf(details: unknown): { question: string; answers: string[] }[] {
  const texts = (values: unknown[]): string[] => values.filter((value) => typeof value === "string").filter(Boolean);
  const ofAsk = listOf(details, "results").map((result) => ({
    question: member(result, "question"),
    answers: texts([...listOf(result, "selectedOptions"), member(result, "customInput")]),
  }));
  const ofQuestionnaire = listOf(details, "questions").map((question) => ({
    question: member(question, "prompt"),
    answers: texts(
      listOf(details, "answers").map(
        (answer) => member(answer, "id") === member(question, "id") && member(answer, "label"),
      ),
    ),
  }));
  return ofAsk.length > 0 ? ofAsk : ofQuestionnaire;
}

export function runsOf(details: unknown): Run[] {
  return listOf(details, "results").map((run) => {
    const { usage, progressSummary } = membersOf(run);
    const exitCode = numberOf(run, "exitCode");
    const byCode = exitCode === 0 ? "completed" : exitCode === -1 ? "interrupted" : "failed";
    const spent = (name: string): number => numberOf(usage, name);
    return {
      number: numberOf(run, "number"),
      runId: member(run, "runId"),
      depth: 1,
      agent: member(run, "agent"),
      task: member(run, "task"),
      status: phases.find((phase) => phase === member(run, "status")) ?? byCode,
      exitCode,
      usage: {
        input: spent("input"),
        output: spent("output"),
        cacheRead: spent("cacheRead"),
        cacheWrite: spent("cacheWrite"),
        cost: spent("cost"),
        turns: spent("turns"),
      },
      progressSummary: {
        toolCount: numberOf(progressSummary, "toolCount"),
        durationMs: numberOf(progressSummary, "durationMs"),
      },
      finalOutput: member(run, "finalOutput"),
      error: member(run, "error", "errorMessage"),
      changes: member(run, "changes"),
    };
  });
}
