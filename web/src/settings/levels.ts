import type { llm } from "../wire/types.gen";

export const levels: llm.Level[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
