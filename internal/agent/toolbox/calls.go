package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// heldAfter is less than the second after which a front end shows a call's time.
const heldAfter = 300 * time.Millisecond

// Admit lets the plugins rewrite a call that is prepared and annotated, and then vets it as they have left it.
func (b *Toolbox) Admit(ctx context.Context, t tool.Tool, call *tool.Call) error {
	defer b.announceIfHeld(call.ID)()
	args, err := hooks.Run(ctx, b.Hooks, plugin.RewriteCall, *call, call.Args)
	if err != nil {
		return err
	}
	if !bytes.Equal(args, call.Args) {
		if t.Prepare != nil {
			args, err = t.Prepare(args)
			if err != nil {
				return fmt.Errorf("the arguments were rewritten, and are no longer valid: %w", err)
			}
		}
		if t.EffectOf != nil {
			call.Effect = t.EffectOf(args)
		}
		call.Args = args
		t.Annotate(call)
	}
	return b.Vet(ctx, *call)
}

// announceIfHeld tells clients of a call that is not admitted at once, so that they do not count the wait as its time.
func (b *Toolbox) announceIfHeld(id string) (release func()) {
	announced := make(chan struct{})
	timer := time.AfterFunc(heldAfter, func() {
		b.Events.Emit(&protocol.ToolHeld{ToolCallID: id, Held: true})
		close(announced)
	})
	return func() {
		if !timer.Stop() {
			<-announced
			b.Events.Emit(&protocol.ToolHeld{ToolCallID: id})
		}
	}
}

// Vet may refuse a call, with the reason for the model.
func (b *Toolbox) Vet(ctx context.Context, call tool.Call) error {
	if err := b.refuseMask(call); err != nil {
		return err
	}
	return hooks.Check(ctx, b.Hooks, plugin.BeforeCall, call)
}

// Amend makes the result of a call that ran ready for the model.
func (b *Toolbox) Amend(ctx context.Context, call tool.Call, result tool.Result) tool.Result {
	b.Ran(call)
	result, err := hooks.Run(ctx, b.Hooks, plugin.AfterCall, call, result)
	if err != nil {
		result = tool.Failure(fmt.Errorf("the call ran, but its result is lost: %w", err))
	}
	return b.Mask(b.explainWithheld(call, result))
}

// Mask is passed by every result of a tool, whole or partial, on its way to clients, the session and the model.
// What a tool cuts or saves by itself it masks first, with the same secrets.
func (b *Toolbox) Mask(result tool.Result) tool.Result {
	secrets := b.Shell.Registry.Secrets()
	result.Content = slices.Clone(result.Content)
	for i := range result.Content {
		result.Content[i].Text = secrets.Mask(result.Content[i].Text)
	}
	details := string(result.Details)
	if masked := secrets.Mask(details); masked != details {
		result.Details = jsonx.Value(masked)
		if !result.Details.IsValid(jsonx.Options) {
			result.Details = jsonx.Value("{}")
		}
	}
	return result
}

// refuseMask keeps a model that has read a masked file from writing the mask over the secret.
func (b *Toolbox) refuseMask(call tool.Call) error {
	if call.Effect != tool.Mutates {
		return nil
	}
	if mask := b.Shell.Registry.Secrets().MaskIn(string(call.Args)); mask != "" {
		return fmt.Errorf("not run: %s only stands for a secret that you are not shown, and would replace it. "+
			"Use edit on the text around it, or ask the user to change that line", mask)
	}
	return nil
}

// explainWithheld says why a command failed that misses a key, which the person knows to be set.
func (b *Toolbox) explainWithheld(call tool.Call, result tool.Result) tool.Result {
	if !result.IsError || call.Name != "bash" {
		return result
	}
	said := string(call.Args) + result.Content.Text()
	missed := slices.DeleteFunc(b.Shell.WithheldKeys(), func(name string) bool { return !strings.Contains(said, name) })
	if len(missed) > 0 {
		note := "Withheld from your commands: " + strings.Join(missed, ", ") +
			`. The user can pass a key on with "passKeys" in settings.json.`
		result.Content = append(slices.Clip(result.Content), llm.Text(note))
	}
	return result
}
