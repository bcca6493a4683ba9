package plugin

import (
	"cmp"
	"context"
	"errors"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell"
	"archimedes/internal/worker"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// Host is one plugin's view of one agent in one session. Any goroutine may call it. Once the agent has left the
// session, calls do nothing or return ErrGone. A panic in anything that a plugin hands over fails that use alone.
type Host interface {
	Registry
	Hooks
	Conversation
	Models
	Person
	Display

	// Settings returns the plugin's own settings; see Setting.
	Settings() Values
	// Layers returns the settings that add up: the user's, and then a trusted project's. They must not be changed.
	Layers() []config.Layer
	// Shell returns a command as the bash tool would run it: with its directory, environment and shell. Exec runs one.
	Shell(script string) shell.Command
	// Env is the environment of Shell, and the providers' keys as well. It is not for a program to inherit.
	Env() environ.Env
	// Secrets are masked in every result. A plugin adds those that it holds, and masks what it saves elsewhere.
	Secrets() *secret.Set
	// Bus is shared by the root agent and all its descendants.
	Bus() *Bus
	// Go runs work in the background. The agent ends its context, and waits for it, when it leaves the session.
	// After that it runs nothing, and reports false.
	Go(work func(ctx context.Context)) bool
	// GoOn is Go for a job that a reload must not end. It can still Store and Send after one.
	GoOn(job func(ctx context.Context)) bool
	// Load is Go for the part of Setup that takes milliseconds. Start-up goes on, and whoever needs the tools or the
	// commands waits. It is for Setup to call, and work must not ask for them itself.
	Load(work func())
}

// Exec runs a script as the bash tool would, though no hook vets it, and returns the end of its output and its exit
// code. An error means that it could not start, or that ctx has ended.
func Exec(ctx context.Context, host Host, script string) (output string, exitCode int, err error) {
	ran, err := shell.Run(ctx, host.Shell(script))
	return ran.Output, ran.ExitCode, cmp.Or(err, ctx.Err())
}

// ErrGone means that the agent has left the session that the Host was made for.
var ErrGone = errors.New("the session has been closed")

// Registry offers things to the model and to clients.
type Registry interface {
	// AddTool replaces any tool of the same name, from the next request on.
	AddTool(t tool.Tool)
	// SetTools replaces all of the plugin's tools. The caller leaves the list as it is.
	SetTools(tools []tool.Tool)
	// Excludes reports whether the user has ruled out a tool with any of these names.
	Excludes(names ...string) bool
	// Offers reports whether the model would be offered a tool now.
	Offers(toolName string) bool
	// ToolNames lists all the tools that there are.
	ToolNames() []string
	// AddVariant gives a built-in tool a second way to run.
	AddVariant(variant tool.Variant)
	AddCommand(command Command)
	// SetCommands replaces all of the plugin's commands, and tells clients so.
	SetCommands(commands []Command)
	// AddAction is for Action.Serve, which knows the types.
	AddAction(name string, act func(ctx context.Context, data JSON) (any, error))
	// SetInstructions is the plugin's section of the system prompt. Each change empties the provider's cache.
	SetInstructions(text string)
}

// Command is a slash command. It runs at once, even while the agent works.
type Command struct {
	Name        string
	Description i18n.ID
	Run         func(ctx context.Context, arguments string) error
	// Source, if set, says which file the command comes from.
	Source protocol.SourceInfo
	// Fallback leaves the name to any template, skill or other command that has it.
	Fallback bool
}

// Entry is one line of a session: a message, or something that was stored beside the messages. One of
// Conversation.Store has its CustomType and its Data.
type Entry = session.Entry

// Conversation is the session.
type Conversation interface {
	Info() Info
	// Branch returns the active branch, from its root.
	Branch() []*Entry
	// BranchTo returns the branch that ends at an entry, or nil if there is no such entry.
	BranchTo(entryID string) []*Entry
	// Store saves data on the active branch, where the model does not see it.
	Store(customType string, data JSON) error
	// SuggestName names the session, unless it has a name.
	SuggestName(name string) error
	// Send gives the model a user or custom message. During a run it is queued; otherwise it starts one.
	Send(message *llm.Message, delivery protocol.Delivery) error
	// Record is Send for a custom message that starts no run. The model sees it with its next request.
	Record(message *llm.Message) error
	// Do carries out a command as a client's would be, and returns the data of its response. A slash command, an
	// action or the work of Go may change the session or reload with the context that it was given: it gets the
	// outcome, though its Host is gone by then. A tool or a hook's handler passes its own context too, or an Abort
	// could wait for it for ever. Do must not be called from Setup or Load.
	Do(ctx context.Context, command protocol.Record) (any, error)
	// Serves reports whether Do takes such a command. Inside Pi it takes none about runs, models or sessions,
	// though a slash command may move in the tree.
	Serves(command protocol.Record) bool
}

// Call is Host.Do with the type of the command's result.
func Call[R any](ctx context.Context, host Conversation, command protocol.Command[R]) (R, error) {
	data, err := host.Do(ctx, command)
	result, _ := data.(R) // it is zero where the response has no data, or null
	return result, err
}

// Prompt sends a message on behalf of a command. With nobody there it returns only when the agent has settled, since
// a script ends when its command does.
func Prompt(ctx context.Context, host Host, message *llm.Message) error {
	if host.Info().Attended {
		return host.Send(message, protocol.AsFollowUp)
	}
	running, settle := context.WithCancel(ctx)
	defer settle()
	On(host, func(*protocol.AgentSettled) { settle() })
	err := host.Send(message, protocol.AsFollowUp)
	if err == nil {
		<-running.Done()
	}
	return err
}

// Info describes an agent at this moment.
type Info struct {
	// Agent is the name of a child agent, and "" at the root, whose Depth is 0.
	Agent string
	Depth int

	WorkDir, AgentDir string
	// Copy is that of the nearest Child with one, or "".
	Copy string
	// Remote is nil unless its commands and its tools for files run on a worker. The paths of those calls are then that
	// machine's, as Copy is, and name nothing here.
	Remote *worker.Place
	// Trusted says that the project's own configuration may be loaded.
	Trusted bool
	// Distrusted says that the person has refused that, or has yet to decide about files that need it.
	Distrusted bool
	// Attended says that a person can be asked, and Masks that they can be asked for a secret.
	Attended, Masks bool
	// Running says that a run of the agent's is under way, or that it has a child.
	Running bool
	// ForeignShell says that an extension inside Pi runs the model's commands, which cannot be confined then.
	ForeignShell bool

	SessionID, SessionName string
	// SessionFile is "" if the session is not saved.
	SessionFile string
	// Model is nil until one is set up.
	Model    *llm.Model
	Thinking llm.Level
}

// Models does work beside the conversation.
type Models interface {
	// Complete makes one request without tools. Its cost is added to the session's.
	Complete(ctx context.Context, request Completion) (*llm.Message, error)
	// FindModel returns the "provider/id" that a pattern names. Its error lists the models that can be used.
	FindModel(pattern string) (string, error)
	// ModelNames lists those as "provider/id".
	ModelNames() []string
	// Spawn starts a child agent and connects to it. It has the same plugins, without their slash commands, and asks
	// the same person. Its costs are added to the root's session.
	// It ends when the connection is closed, or when its parent leaves the session.
	Spawn(child Child) (protocol.Conn, error)
}

// Completion is a side request.
type Completion struct {
	// Model is a pattern, as for --model. It defaults to the agent's model, thinking as little as it can.
	Model     string
	System    string
	Messages  []*llm.Message
	MaxTokens int
}

// Child describes a child agent. What is left empty is as for its parent.
type Child struct {
	Name    string
	WorkDir string
	// Copy, if set, is a directory with a copy of the project, in which the child and its descendants work.
	Copy string
	// Original, if set, is the directory of which WorkDir is a copy. It is trusted as that one is.
	Original string
	// Worker, if set, runs the commands and the tools for files of the child and its descendants.
	Worker *worker.Session
	// TempDir is the child's own directory for temporary files.
	TempDir string
	// Model is a pattern, as for --model. A level in it outranks Thinking.
	Model    string
	Thinking llm.Level
	// Tools narrows the parent's choice of tools. It may also switch on grep, find and ls.
	Tools []string
	// Denied are names or patterns of tools that neither it nor its descendants get.
	Denied []string
	// System replaces the built-in system prompt, and Instructions follow it.
	System, Instructions string
	// SessionFile is where its conversation is saved, and goes on from. Without one it is in memory, after History.
	SessionFile string
	History     []*llm.Message
}

// Person is whoever sits at the root agent.
type Person interface {
	// Ask puts a form, after any that wait, and returns an answer to each question. Ending ctx withdraws it.
	// The errors are ErrNobody, ErrDismissed, ErrTimedOut and that of ctx.
	Ask(ctx context.Context, form protocol.Form) ([]protocol.Answer, error)
}

// The ways in which a form goes unanswered.
var (
	ErrNobody    = errors.New("nobody is there to answer")
	ErrDismissed = errors.New("the question was dismissed")
	ErrTimedOut  = errors.New("the question was not answered in time")
)

// Display shows things. It never waits, and with no client it does nothing.
type Display interface {
	// Publish and Emit are for State.Publish and News.Emit, which know the types.
	Publish(state JSON)
	Emit(news JSON)
	Notify(severity protocol.Severity, message i18n.ID)
	// SetStatus and SetWidget remove what they showed when given nothing. A terminal that runs the plugin's view
	// leaves the widget to that.
	SetStatus(text string)
	SetWidget(place protocol.Place, lines []string)
	SetTitle(title string)
	SetEditorText(text string)
}
