// Package protocol is what front ends and engines say to each other. It is Pi's RPC, record for record, and a few
// additions that a client sees only after it sends Hello. It holds no logic.
package protocol

import "archimedes/internal/sys/jsonx"

// Record is a command, a response or an event.
type Record interface {
	// Type is the record's name on the wire.
	Type() string
}

// Command is a record that gets a Response, whose Data is an R.
type Command[R any] interface {
	Record
	ZeroResult() R
}

// Yields is embedded in a command to declare the type of its result. It takes no room, in memory or in JSON.
type Yields[R any] struct{}

// ZeroResult implements Command.
func (Yields[R]) ZeroResult() (zero R) { return zero }

// None is the result of a command whose response has no data.
type None struct{}

// Conn is one client's line to an engine. Send may be called from any goroutine, Receive from one at a time.
type Conn interface {
	// Send hands over a command. Commands take effect in the order sent, and each but an answer to a prompt gets one
	// Response with the id. Send does not wait for a model or a shell.
	Send(id string, command Record)
	// Receive waits for records and returns all that are due, in order. It returns nil once the line is closed.
	// A client that stops receiving soon holds up the engine.
	Receive() []Record
	// Close hangs up. The engine carries on.
	Close()
}

// Response is the outcome of a command.
type Response struct {
	ID      string `json:"id,omitzero"`
	Command string `json:"command"`
	Success bool   `json:"success"`
	Data    any    `json:"data,omitzero"`
	Error   string `json:"error,omitzero"`
	// Cause is what Error words. Only a client in this process sees it.
	Cause error `json:"-"`
}

// Type implements Record.
func (*Response) Type() string { return "response" }

// Null is the data of a response that has nothing to offer, as opposed to one that never has data.
func Null() jsonx.Value { return jsonx.Value("null") }

// Commands returns a blank of every command.
func Commands() []Record {
	return []Record{
		new(Prompt), new(Steer), new(FollowUp), new(Abort), new(ClearQueue), new(GetState), new(GetMessages),
		new(SetModel), new(CycleModel), new(GetAvailableModels), new(SetThinkingLevel), new(CycleThinkingLevel),
		new(GetAvailableThinkingLevels), new(SetSteeringMode), new(SetFollowUpMode), new(Compact),
		new(SetAutoCompaction), new(SetAutoRetry), new(AbortRetry), new(Bash), new(AbortBash), new(GetSessionStats),
		new(ExportHTML), new(NewSession), new(SwitchSession), new(Fork), new(Clone), new(GetForkMessages),
		new(GetEntries), new(GetTree), new(GetLastAssistantText), new(SetSessionName), new(GetCommands),
		new(UIResponse), new(Hello), new(NavigateTree), new(SetLabel), new(Reload), new(PluginAction),
		new(WaitForIdle),
		new(FormResponse), new(Stop), new(TakeQueue), new(Unqueue), new(EditQueued),
		new(GetWorkspace), new(GetBranch), new(GetContext), new(SetScope), new(SetTrust), new(ExportJSONL),
	}
}

// Events returns a blank of every event.
func Events() []Record {
	return []Record{
		new(MessageUpdate), new(AgentStart), new(AgentEnd), new(AgentSettled), new(TurnStart), new(TurnEnd),
		new(MessageStart), new(MessageEnd), new(ToolStart), new(ToolUpdate), new(ToolEnd), new(QueueUpdate),
		new(EntryAppended), new(SessionInfoChanged), new(ThinkingLevelChanged),
		new(CompactionStart), new(CompactionEnd), new(RetryStart), new(RetryEnd),
		new(SummaryRetryScheduled), new(SummaryRetryStart), new(SummaryRetryFinished),
		new(BashUpdate), new(PluginError), new(UIRequest),
		new(FormOpened), new(FormClosed), new(PluginState), new(PluginNews), new(Charged), new(Navigated),
		new(CommandsChanged), new(Warning), new(QueueChanged), new(ToolHeld),
		new(StateChanged), new(WorkspaceChanged), new(BranchLoaded), new(CommandsListed),
	}
}
