package plugin

import (
	"context"

	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// The hooks. To add one, declare it here and run it where its moment comes, with hooks.Run.
var (
	// SessionStart comes when the plugins have been set up, at the start and after each change of session or reload.
	// The screen is drawn meanwhile. Prompts, runs and the list of commands wait for it.
	SessionStart = Hook[Transition, None]{Name: "session_start"}

	// SessionEnd comes before the plugins end. Its handlers have ten seconds together, and cannot use Host.Do.
	SessionEnd = Hook[Transition, None]{Name: "session_shutdown"}

	// Input sees each prompt and each message that a client queues, before templates and skills expand. Slash commands
	// of plugins pass it by. Later prompts wait for it, in order, and a client's Abort fails them all.
	Input = Hook[protocol.Delivery, Typed]{Name: "input"}

	// BeforeRun sees the message that starts a run, before the model does. The result is the messages to follow it.
	BeforeRun = Hook[*llm.Message, []*llm.Message]{Name: "before_agent_start"}

	// Brief comes before the first request of a run, and the first after a compaction. The result is the paragraphs
	// that the model reads then, and the person is not shown. They stay in the conversation, so none need come twice.
	Brief = Hook[Briefing, []string]{Name: "brief"}

	// BeforeSettle sees the last reply of a run that has nothing more to do and was not stopped. It may prolong the run.
	BeforeSettle = Hook[*llm.Message, Continuation]{Name: "agent_before_settle"}

	// BeforeCompact sees what a summary is about to replace. Its result, unless that is nil, is used as the summary.
	// If it is refused with ErrDismissed, the client hears that the compaction was cancelled.
	BeforeCompact = Hook[Compacting, *Summary]{Name: "session_before_compact", Guard: true}

	// AfterCompact sees a compaction that has been made. The result is the messages to follow it.
	AfterCompact = Hook[Compacted, []*llm.Message]{Name: "session_compact"}

	// RewriteCall may change the arguments of a call, which are its result, or refuse it as BeforeCall would.
	RewriteCall = Hook[tool.Call, JSON]{Name: "tool_arguments", Guard: true}

	// BeforeCall sees each call with the arguments that it will run with. If it is refused, the model gets the error's
	// text.
	BeforeCall = Hook[tool.Call, None]{Name: "tool_call", Guard: true}

	// AfterCall may change the result of a call that ran. Several may be in progress at once. If a handler fails, the
	// result is withheld, since that handler may have been there to remove a secret.
	AfterCall = Hook[tool.Call, tool.Result]{Name: "tool_result"}

	// RunCommand sees each call of bash that is about to run its command. The result is the function that runs it.
	RunCommand = Hook[tool.Call, shell.Runner]{Name: "command_run"}

	// BeforeCommand comes as one of the agent's shell commands or jobs starts. The result watches it, and may be nil.
	// That is for the built-in plugins, so others use On.
	BeforeCommand = Hook[None, shell.Watcher]{Name: "command_start"}

	// Confine comes before a command, with its script. The result is the policy of the sandbox in which it runs, or nil.
	Confine = Hook[string, *sandbox.Policy]{Name: "command_sandbox", Guard: true}

	// Withhold comes before a command, with its script. The result has texts that are masked in the output of this command alone.
	Withhold = Hook[string, []string]{Name: "command_secrets", Guard: true}

	// BeforeNavigate sees a move in the session's tree: the id of the new leaf, which is "" for the start.
	BeforeNavigate = Hook[string, None]{Name: "session_before_tree", Guard: true}

	// BeforeSwitch sees a command that would leave the session: protocol.NewSession, SwitchSession, Fork or Clone.
	// If it is refused with ErrDismissed, the client hears that the switch was cancelled.
	BeforeSwitch = Hook[protocol.Record, None]{Name: "session_before_switch", Guard: true}

	// BeforeReload can refuse a reload that would end the plugin's work. Its handlers must not wait.
	BeforeReload = Hook[None, None]{Name: "reload", Guard: true}
)

// Hook is a moment at which the agent waits for its plugins. Their handlers run one after another, in the order of
// the plugins. Each gets the event, and the result as those before it left it.
//
// A handler may ask the person, and may call Host.Do.
type Hook[Event, Result any] struct {
	// Name is that of Pi's event, where Pi has one.
	Name string
	// Guard says that the first error or panic refuses what was about to happen, as does the end of the context.
	// Without it, a failure is reported and the other handlers still run.
	Guard bool
}

// None is the event or the result of a hook that has none.
type None = protocol.None

// Transition is the passage from one set of plugins to the next.
type Transition struct {
	// Reason is "startup", "reload", "new", "resume", "fork" or "quit".
	Reason string
	// From and To are the files of the sessions, where there are any.
	From, To string
}

// Briefing is an occasion to tell the model how things stand.
type Briefing struct {
	// Compacted says that a summary has replaced what it knew, and that it has not been briefed since.
	Compacted bool
	// Earlier are the paragraphs of the briefs since the last compaction, those of the latest first.
	Earlier []string
}

// Continuation prolongs a run if it has messages for the model, or says Resume.
type Continuation struct {
	Messages []*llm.Message
	// Resume asks the model again with the conversation as it is.
	Resume bool
}

// Compacting is a compaction that is about to be made.
type Compacting struct {
	Reason protocol.CompactionReason
	// Instructions are the person's, and Earlier is the summary of the last compaction. Either may be "".
	Instructions, Earlier string
	// Messages are those to be replaced, up to the entry FirstKeptID.
	Messages     []*llm.Message
	FirstKeptID  string
	TokensBefore int
}

// Compacted is a compaction that has been made.
type Compacted struct {
	Reason  protocol.CompactionReason
	Summary string
}

// Summary is a plugin's own summary of some messages.
type Summary struct {
	Text string
	// FirstKeptID, if set, replaces that of Compacting.
	FirstKeptID string
	Details     JSON
	Usage       *llm.Usage
}

// Typed is what a person typed.
type Typed struct {
	Text   string
	Images llm.Content
	// Handled keeps it from the model.
	Handled bool
}

// On adds a handler that leaves the result as it is.
func (h Hook[Event, Result]) On(hooks Hooks, handle func(ctx context.Context, event Event) error) {
	h.Amend(hooks, func(ctx context.Context, event Event, result Result) (Result, error) {
		return result, handle(ctx, event)
	})
}

// Amend adds a handler that returns the result. That of a handler which fails is dropped.
func (h Hook[Event, Result]) Amend(hooks Hooks, handle Handler[Event, Result]) {
	hooks.AddHandler(h.Name, handle)
}

// Append adds a handler to a hook whose result is a list. What add returns goes at its end.
func Append[Event, T any](hook Hook[Event, []T], hooks Hooks, add func(ctx context.Context, event Event) []T) {
	hook.Amend(hooks, func(ctx context.Context, event Event, list []T) ([]T, error) {
		return append(list, add(ctx, event)...), nil
	})
}

// Handler is a plugin's part in a Hook.
type Handler[Event, Result any] = func(ctx context.Context, event Event, result Result) (Result, error)

// Hooks watch and restrain the agent. Plugins use them through Hook and On, which know the types.
type Hooks interface {
	// AddHandler takes a Handler for the Hook of that name.
	AddHandler(hook string, handler any)
	// OnEvent gets the agent's events of one type from now on, in order, on a goroutine of its own. The agent does
	// not wait.
	OnEvent(eventType string, observe func(event protocol.Record))
}

// On is Hooks.OnEvent for the type of event that observe takes.
func On[Event protocol.Record](hooks Hooks, observe func(Event)) {
	var none Event
	hooks.OnEvent(none.Type(), func(event protocol.Record) { observe(event.(Event)) })
}
