package completions

import (
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
)

// addThinking asks for the request's level in the server's own format.
func (e *encoder) addThinking(limit int) {
	on, effort := wire.Thinks(e.req), wire.Effort(e.req, "")
	// word is "" where thinking cannot be turned off.
	word := wire.Effort(e.req, "none")
	budget := 0
	if on {
		budget = min(wire.Budget(e.req), limit-wire.AnswerRoom)
	}
	e.setIf(e.BudgetField != "" && budget > 0, e.BudgetField, budget)
	state := wire.Object{"type": "disabled"}
	if on {
		state["type"] = "enabled"
	}

	sendsEffort := on
	switch e.ThinkingFormat {
	case "zai":
		if on {
			state["clear_thinking"] = false
		}
		e.fields["thinking"] = state
	case "deepseek", "ant-ling":
		e.setIf(word != "", "thinking", state)
	case "qwen":
		e.fields["enable_thinking"] = on
	case "together":
		e.fields["reasoning"] = wire.Object{"enabled": on}
	case "qwen-chat-template":
		e.fields["chat_template_kwargs"] = wire.Object{"enable_thinking": on, "preserve_thinking": true}
		sendsEffort = false
	case "chat-template":
		e.addTemplateValues("chat_template_kwargs", e.TemplateKwargs, budget)
		sendsEffort = false
	case "openrouter":
		e.setIf(word != "", "reasoning", wire.Object{"effort": word})
		sendsEffort = false
	case "string-thinking":
		e.setIf(word != "", "thinking", word)
		sendsEffort = false
	case "baseten":
		e.addTemplateValues("chat_template_args", e.TemplateArgs, budget)
		sendsEffort = true
	default:
		sendsEffort = true
		if wire.ServedBy(e.req.Model, "ollama", "ollama.com") || strings.Contains(e.req.Model.BaseURL, ":11434") {
			effort = word // Ollama thinks unless it is told not to.
		}
	}
	e.setIf(sendsEffort && e.Effort && effort != "", "reasoning_effort", effort)
}

// addTemplateValues sends the user's values for a chat template, with each {"$var": ...} filled in.
func (e *encoder) addTemplateValues(field string, template map[string]jsonx.Value, budget int) {
	on, effort := wire.Thinks(e.req), wire.Effort(e.req, "")
	values := wire.Object{}
	for name, value := range template {
		var variable struct {
			Name        string `json:"$var"`
			OmitWhenOff bool   `json:"omitWhenOff"`
		}
		switch err := jsonx.Unmarshal(value, &variable); {
		case err != nil || variable.Name == "":
			values[name] = value
		case variable.OmitWhenOff && !on:
		case variable.Name == "thinking.enabled":
			values[name] = on
		case variable.Name == "thinking.budget" && budget > 0:
			values[name] = budget
		case variable.Name == "thinking.effort" && effort != "":
			values[name] = effort
		}
	}
	e.setIf(len(values) > 0, field, values)
}
