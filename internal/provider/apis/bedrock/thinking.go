package bedrock

import (
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

const minBudget = 1024

// thinking returns the maker's own fields for the request's level, or nil, and the output limit that goes with them.
func (e *encoder) thinking() (fields wire.Object, limit int) {
	model, limit := e.req.Model, wire.OutputLimit(e.req, 0)
	switch word := model.ThinkingLevelMap[e.req.Thinking]; {
	case !model.Reasoning:
	case !e.is("claude") && !e.is("gpt-"):
		// Bedrock does not check this field, so it gets only the words that the model is known to have.
		if word != nil {
			fields = wire.Object{"reasoning_effort": *word}
		}
	case !wire.Thinks(e.req):
	case e.is("gpt-oss"):
		fields = wire.Object{"reasoning_effort": e.effort()}
	case e.is("gpt-"):
		fields = wire.Object{"reasoning": wire.Object{"effort": e.effort()}}
	case e.Adaptive || e.BindsThinking:
		fields = e.adaptiveThinking()
	default:
		budget := max(wire.Budget(e.req), minBudget)
		raised := wire.OutputLimit(e.req, budget)
		budget = min(budget, raised-wire.AnswerRoom)
		if budget >= minBudget {
			thinking := e.summarized(wire.Object{"type": "enabled", "budget_tokens": budget})
			return wire.Object{
				"thinking": thinking, "anthropic_beta": []string{"interleaved-thinking-2025-05-14"},
			}, raised
		}
	}
	return fields, limit
}

// effort is the word for the level. Neither Claude nor GPT has "minimal" here.
func (e *encoder) effort() string {
	if e.req.Thinking == llm.LevelMinimal && e.req.Model.ThinkingLevelMap[llm.LevelMinimal] == nil {
		return string(llm.LevelLow)
	}
	return wire.Effort(e.req, "")
}

func (e *encoder) adaptiveThinking() wire.Object {
	thinking := e.summarized(wire.Object{"type": "adaptive"})
	fields := wire.Object{"thinking": thinking, "output_config": wire.Object{"effort": e.effort()}}
	if e.BindsThinking && !e.inGovCloud() {
		// These models refuse old thinking once the prompt before it has changed, unless told to drop it.
		thinking["block_binding"] = wire.Object{"prefix_mismatch_behavior": "drop_block"}
		fields["anthropic_beta"] = []string{"thinking-binding-controls-2026-08-01"}
	}
	return fields
}

func (e *encoder) summarized(thinking wire.Object) wire.Object {
	if !e.inGovCloud() {
		thinking["display"] = "summarized"
	}
	return thinking
}

// inGovCloud reports whether the request goes where the newer members of "thinking" are refused.
func (e *encoder) inGovCloud() bool {
	return e.is("us-gov-") || strings.HasPrefix(e.req.Access.Env.Get("AWS_REGION"), "us-gov-")
}
