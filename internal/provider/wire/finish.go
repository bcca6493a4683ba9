package wire

import (
	"strings"

	"archimedes/llm"
)

// Finish takes a finish reason, and returns an error for one that is no success. Gateways pass on each other's
// words, so one table serves every API.
func Finish(reply *Reply, reason, explanation string) error {
	word := strings.ToLower(strings.TrimSpace(reason))
	if word == "" || word == "null" || word == "finish_reason_unspecified" {
		return nil
	}
	reply.RawStopReason = reason
	switch word {
	case "stop", "end", "end_turn", "eos", "eos_token", "stop_sequence", "stop_word", "pause_turn", "complete",
		"completed",
		"finished", "normal", "tool_call", "tool_calls", "tool_use", "function_call":
		reply.StopReason = llm.StopDone
	case "length", "max_tokens", "max_output_tokens", "max_length", "model_length", "token_limit", "continuation":
		reply.StopReason = llm.StopLength
	case "model_context_window_exceeded", "context_length_exceeded":
		return Stopped(llm.Overflow, reason, explanation)
	case "error", "network_error", "timeout", "abort", "insufficient_system_resource", "malformed_function_call",
		"malformed_response", "malformed_model_output", "malformed_tool_use", "unexpected_tool_call":
		return Stopped(llm.Transient, reason, explanation)
	case "refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive", "safety", "recitation",
		"blocklist", "prohibited_content", "spii", "image_safety", "image_prohibited_content", "image_recitation",
		"model_armor":
		return Stopped(llm.Refused, reason, explanation)
	default:
		return Stopped(llm.Rejected, reason, explanation)
	}
	return nil
}

// Stopped is the error for a finish reason that is no success.
func Stopped(fault llm.Fault, reason, explanation string) error {
	return Failure(fault, "%s", strings.TrimSuffix("the provider stopped the reply ("+reason+"): "+explanation, ": "))
}
