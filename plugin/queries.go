package plugin

import (
	"context"
	"net/url"

	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/tool"
)

// Query is something that one plugin asks over the Bus, and another may answer.
type Query[Question, Answer any] string

// The queries. They are variables, since gopls crashes on a constant whose type has a struct{} in it.
var (
	// CallAdvice is asked by the permission gate about each call, before it judges it. An answer must not wait.
	CallAdvice Query[AgentCall, Advice] = "call advice"
	// Approval is asked by the gate about a call that it is about to put to the person.
	Approval Query[AgentCall, Advice] = "approval"
	// TrustedScripts are files that a plugin runs outside the sandbox. The gate guards them as it does the settings.
	TrustedScripts Query[None, []string] = "trusted scripts"
	// GateMode is the ID of the gate's Mode. Without the gate, nobody answers.
	GateMode Query[None, string] = "gate mode"
	// GateTerms are what a worker needs to confine a command there as the gate would here.
	GateTerms Query[None, JSON] = "gate terms"
	// MayVisit is asked before a tool sends a request to the web. The gate may ask the person, and says Allow or Deny.
	MayVisit Query[Visit, Advice] = "may visit"
	// Sandboxed says whether the gate has a sandbox, whatever its mode.
	Sandboxed Query[None, bool] = "sandboxed"
	// ReadOnlySandbox is the policy under which a program can only read the project of the agent with that name, and
	// has no network. It is nil where there is no sandbox.
	ReadOnlySandbox Query[string, *sandbox.Policy] = "read-only sandbox"
	// Withheld tells which files the agent with that name may not be shown unasked. Without the gate it is nil.
	Withheld Query[string, func(path string) bool] = "withheld"
	// OpenFiles is the editor in which the person has the project open. BuffersOf asks it.
	OpenFiles Query[None, buffers.Editor] = "open files"
)

// BuffersOf returns the editor that a tree of agents runs in, or one without buffers.
func BuffersOf(ctx context.Context, bus *Bus) buffers.Editor {
	if editor := OpenFiles.Ask(ctx, bus, None{}); editor != nil {
		return editor
	}
	return buffers.None{}
}

// Visit is a request that a tool of an agent is about to send.
type Visit struct {
	Agent, Tool string
	URL         *url.URL
	// Private is the name or address by which the host is known not to be a public one, or "".
	Private string
}

// AgentCall is a call of the agent with that name, which is "" for the root.
type AgentCall struct {
	Agent string
	tool.Call
}

// Advice is another plugin's say about a call. Its zero value leaves the call to the gate.
type Advice struct {
	Verdict Verdict
	Reason  string
}

// Verdict is what Advice says. A later one here outranks an earlier.
type Verdict int

const (
	// Abstain has no say.
	Abstain Verdict = iota
	// Allow spares the person a question, unless a rule of theirs, plan mode or the sandbox raises it.
	Allow
	// Confirm has the person asked in any mode.
	Confirm
	// Deny refuses the call.
	Deny
)

// Ask returns the first answer, or the zero value if nobody has one.
func (q Query[Question, Answer]) Ask(ctx context.Context, bus *Bus, question Question) (answer Answer) {
	answered := false
	Topic[func(Answerer[Question, Answer])](q).Publish(bus, func(try Answerer[Question, Answer]) {
		if answered {
			return
		}
		if given, ok := try(ctx, question); ok {
			answer, answered = given, true
		}
	})
	return answer
}

// AskAll returns every answer.
func (q Query[Question, Answer]) AskAll(ctx context.Context, bus *Bus, question Question) (answers []Answer) {
	Topic[func(Answerer[Question, Answer])](q).Publish(bus, func(try Answerer[Question, Answer]) {
		if given, ok := try(ctx, question); ok {
			answers = append(answers, given)
		}
	})
	return answers
}

// Answerer gets the context of whoever asks. It reports false to leave the question to others.
type Answerer[Question, Answer any] = func(ctx context.Context, question Question) (Answer, bool)

// Serve answers until ctx ends. Calls may overlap.
func (q Query[Question, Answer]) Serve(ctx context.Context, bus *Bus, answer Answerer[Question, Answer]) {
	Topic[func(Answerer[Question, Answer])](q).Listen(ctx, bus, func(offer func(Answerer[Question, Answer])) {
		offer(answer)
	})
}
