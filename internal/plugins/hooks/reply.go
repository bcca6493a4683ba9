package hooks

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/plugin"
)

const (
	// objects is the exit code with which a hook blocks. Any other but 0 is only its own failure.
	objects = 2
	// maxTextBytes bounds each text of a hook's for the model or the person.
	maxTextBytes = 10_000
)

// reply is what one hook has said, by its exit code and its output.
type reply struct {
	plugin.Advice
	// context is for the model, and notice for the person.
	context, notice string
	// halt ends the run, for the reason in the notice.
	halt bool
	// input replaces the arguments of a call, and output its result.
	input  object
	output jsonx.Value
	title  string
	// failure says why the hook has no say.
	failure string
}

// printed is the JSON that a hook may print.
type printed struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		AdditionalContext string      `json:"additionalContext"`
		Permission        string      `json:"permissionDecision"`
		PermissionReason  string      `json:"permissionDecisionReason"`
		UpdatedInput      object      `json:"updatedInput"`
		UpdatedOutput     jsonx.Value `json:"updatedToolOutput"`
		UpdatedMCPOutput  jsonx.Value `json:"updatedMCPToolOutput"`
		SessionTitle      string      `json:"sessionTitle"`
		Decision          struct {
			Behavior     string `json:"behavior"`
			Message      string `json:"message"`
			Interrupt    bool   `json:"interrupt"`
			UpdatedInput object `json:"updatedInput"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
}

func readReply(e event, timeout time.Duration, ran shell.Captured) (r reply) {
	if ran.TimedOut {
		return reply{failure: fmt.Sprintf("it was stopped after %g s", timeout.Seconds())}
	}
	stdout := bytes.TrimSpace(bytes.TrimPrefix(ran.Stdout, []byte("\ufeff")))
	stderr := strings.TrimSpace(shell.Clean(ran.Stderr))
	isJSON := bytes.HasPrefix(stdout, []byte("{")) && bytes.HasSuffix(stdout, []byte("}"))
	switch {
	case isJSON:
		r = readJSON(e, stdout)
	case ran.ExitCode == 0 && e.isAny(sessionStart, userPromptSubmit):
		r.context = shell.Clean(stdout)
	case ran.ExitCode != 0:
		r.failure = strings.TrimSuffix(fmt.Sprintf("it exited with %d: %s", ran.ExitCode, stderr), ": ")
	}
	if ran.ExitCode == objects {
		if r.Verdict != plugin.Deny {
			r.Reason = ""
		}
		r.Verdict, r.Reason, r.failure = plugin.Deny, cmp.Or(r.Reason, stderr), ""
	}
	return r
}

func readJSON(e event, stdout []byte) (r reply) {
	var p printed
	if !jsonx.Value(stdout).IsValid(jsonx.Options) {
		return reply{failure: "what it printed looks like JSON, but is not valid"}
	}
	if err := config.DecodeValue(stdout, &p); err != nil {
		return reply{failure: "in the JSON that it printed, " + err.Error()}
	}
	own := p.Specific
	r = reply{context: own.AdditionalContext, notice: p.SystemMessage, title: own.SessionTitle}
	word := p.Decision
	r.Reason = p.Reason
	switch e {
	case preToolUse:
		word, r.Reason = cmp.Or(own.Permission, word), cmp.Or(own.PermissionReason, r.Reason)
		r.input = own.UpdatedInput
	case permissionRequest:
		word, r.Reason = cmp.Or(own.Decision.Behavior, word), cmp.Or(own.Decision.Message, r.Reason)
		r.input, r.halt = own.Decision.UpdatedInput, own.Decision.Interrupt && word == "deny"
	case postToolUse:
		for _, output := range []jsonx.Value{own.UpdatedMCPOutput, own.UpdatedOutput} {
			if output != nil && output.Kind() != 'n' {
				r.output = output
			}
		}
	default:
	}
	verdict, known := map[string]plugin.Verdict{
		"": plugin.Abstain, "defer": plugin.Abstain, "allow": plugin.Allow, "approve": plugin.Allow,
		"ask": plugin.Confirm, "deny": plugin.Deny, "block": plugin.Deny,
	}[word]
	if !known {
		return reply{failure: fmt.Sprintf("it printed the decision %q, which there is not", word)}
	}
	r.Verdict = verdict
	if p.Continue != nil && !*p.Continue {
		r.halt, r.notice = true, strings.TrimSpace(p.StopReason+"\n"+r.notice)
	}
	return r
}

// tidy makes the texts fit for a session. It masks before it cuts, which could split a secret.
func (r *reply) tidy(mask func(string) string) {
	for _, text := range []*string{&r.Reason, &r.context, &r.notice, &r.failure, &r.title} {
		*text = clip(strings.TrimSpace(mask(*text)), maxTextBytes)
	}
}

// clip keeps both ends, since a program sums up at either.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start, end := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", start, len(text)-limit, end), "")
}

// outcome is what the hooks of one event have said together.
type outcome struct {
	// Advice is the strongest verdict, with the reasons of those that gave it.
	plugin.Advice
	// contexts say which event they come from.
	contexts []string
	halt     bool
	input    object
	output   jsonx.Value
}

// add takes the replies in the order of the settings. The last to replace something has its way.
func (o *outcome) add(e event, r reply) {
	if r.Verdict > o.Verdict {
		o.Advice = plugin.Advice{Verdict: r.Verdict}
	}
	if r.Verdict == o.Verdict {
		o.Reason = strings.TrimSpace(o.Reason + "\n" + r.Reason)
	}
	if r.context != "" {
		o.contexts = append(o.contexts, fmt.Sprintf("The user's %s hook adds:\n%s", e, r.context))
	}
	if r.input != nil {
		o.input = r.input
	}
	if r.output != nil {
		o.output = r.output
	}
	o.halt = o.halt || r.halt
}

func (o outcome) blocks() bool { return o.Verdict == plugin.Deny }

// because ends a sentence with the hooks' reason, if they gave one.
func (o outcome) because(sentence string) string {
	if o.Reason == "" {
		return sentence + "."
	}
	return sentence + ": " + o.Reason
}
