package engine

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/llm"
	"archimedes/tool"
)

// mask is passed by every result of a tool, whole or partial, on its way to clients, the session and the model.
// What a tool cuts or saves by itself it masks first, with the same secrets.
func (e *Engine) mask(result tool.Result) tool.Result {
	secrets := e.services.Models.Secrets()
	result.Content = slices.Clone(result.Content)
	for i := range result.Content {
		result.Content[i].Text = secrets.Mask(result.Content[i].Text)
	}
	details := string(result.Details)
	if masked := secrets.Mask(details); masked != details {
		if result.Details = jsonx.Value(masked); !result.Details.IsValid(jsonx.Options) {
			result.Details = jsonx.Value("{}")
		}
	}
	return result
}

// maskAttachments treats an attached file as one that was read. A key that the person types is meant for the model.
func (e *Engine) maskAttachments(prompt string) string {
	const closer = "</file>"
	start, end := strings.Index(prompt, `<file name="`), strings.LastIndex(prompt, closer)
	if start < 0 || end < start {
		return prompt
	}
	return prompt[:start] + e.services.Models.Secrets().Mask(prompt[start:end]) + prompt[end:]
}

// refuseMask keeps a model that has read a masked file from writing the mask over the secret.
func refuseMask(secrets *secret.Set, call tool.Call) error {
	if call.Effect != tool.Mutates {
		return nil
	}
	if mask := secrets.MaskIn(string(call.Args)); mask != "" {
		return fmt.Errorf("not run: %s only stands for a secret that you are not shown, and would replace it. "+
			"Use edit on the text around it, or ask the user to change that line", mask)
	}
	return nil
}

// toolEnv is the environment of the model's commands.
func (e *Engine) toolEnv() environ.Env {
	env, _ := e.services.Models.Withhold(e.wholeEnv(), e.now().settings.PassKeys)
	return env
}

func (e *Engine) withheldKeys() []string {
	_, names := e.services.Models.Withhold(e.services.Env, e.now().settings.PassKeys)
	return names
}

// explainWithheld says why a command failed that misses a key, which the person knows to be set.
func (e *Engine) explainWithheld(call tool.Call, result tool.Result) tool.Result {
	if !result.IsError || call.Name != "bash" {
		return result
	}
	said := string(call.Args) + result.Content.Text()
	missed := slices.DeleteFunc(e.withheldKeys(), func(name string) bool { return !strings.Contains(said, name) })
	if len(missed) > 0 {
		note := "Withheld from your commands: " + strings.Join(missed, ", ") + `. The user can pass a key on with "passKeys" in settings.json.`
		result.Content = append(slices.Clip(result.Content), llm.Text(note))
	}
	return result
}

func (h *host) Env() environ.Env { return h.engine.wholeEnv() }

func (h *host) Secrets() *secret.Set { return h.engine.services.Models.Secrets() }

// Secrets are those that the lead's own commands must not show.
func (g *Guest) Secrets() *secret.Set { return g.services.Models.Secrets() }
