package engine

import (
	"fmt"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/protocol"
)

// responder sends a command's one response. It does not wait.
type responder func(data any, err error)

// dispatch begins a command. Those that may take long respond when they are done, after dispatch has returned.
func (e *Engine) dispatch(id string, command protocol.Record, respond responder) {
	switch c := command.(type) {
	case *protocol.Prompt:
		e.prompt(c, respond)
	case *protocol.Compact:
		e.compactOnRequest(c.CustomInstructions, respond)
	case *protocol.NavigateTree:
		e.navigate(c, respond)
	case *protocol.Bash:
		e.bash(id, c, respond)
	case *protocol.PluginAction:
		e.pluginAction(c, respond)
	case *protocol.Unreadable:
		respond(nil, c.Reason)
	default:
		respond(e.control(command))
	}
}

// control serves the commands that steer the work in progress, or change the session.
func (e *Engine) control(command protocol.Record) (data any, err error) {
	switch c := command.(type) {
	case *protocol.Steer:
		return e.queue(c.Message, c.Images, protocol.AsSteer)
	case *protocol.FollowUp:
		return e.queue(c.Message, c.Images, protocol.AsFollowUp)
	case *protocol.ClearQueue:
		e.mu.Lock()
		defer e.mu.Unlock()
		return e.clearQueues(), nil
	case *protocol.Unqueue:
		e.mu.Lock()
		defer e.mu.Unlock()
		return e.unqueue(c.Message, c.Queue)
	case *protocol.Abort:
		e.abort()
	case *protocol.AbortRetry:
		e.abortRetry()
	case *protocol.AbortBash:
		e.abortBash()
	case *protocol.NewSession:
		return e.newSession(c.ParentSession)
	case *protocol.SwitchSession:
		return e.resume(c.SessionPath)
	case *protocol.Fork:
		return e.fork(c.EntryID)
	case *protocol.Clone:
		return e.clone()
	case *protocol.SetSessionName:
		e.mu.Lock()
		defer e.mu.Unlock()
		return nil, e.rename(c.Name)
	case *protocol.SetLabel:
		return nil, e.setLabel(c.EntryID, c.Label)
	case *protocol.ExportHTML:
		return e.exportHTML(c.OutputPath)
	case *protocol.ExportJSONL:
		return e.exportJSONL(c.OutputPath)
	case *protocol.Reload:
		return nil, e.reload(config.Undecided)
	case *protocol.SetTrust:
		return nil, e.reload(trustOf(c.Trusted))
	default:
		return e.configure(command)
	}
	return nil, nil
}

// configure serves the commands that choose a model or a preference.
func (e *Engine) configure(command protocol.Record) (any, error) {
	switch c := command.(type) {
	case *protocol.SetModel:
		return e.setModel(c.Provider, c.ModelID)
	case *protocol.CycleModel:
		return e.cycleModel(c.Backward), nil
	case *protocol.SetScope:
		e.setScope(c.Patterns)
		e.pushWorkspace(e.emit)
		return nil, nil
	case *protocol.SetThinkingLevel:
		return nil, e.setThinking(c.Level)
	case *protocol.CycleThinkingLevel:
		return e.cycleThinking(), nil
	case *protocol.SetSteeringMode:
		return nil, e.setQueueMode("steeringMode", c.Mode, func(s *config.Settings) *config.QueueMode { return &s.SteeringMode })
	case *protocol.SetFollowUpMode:
		return nil, e.setQueueMode("followUpMode", c.Mode, func(s *config.Settings) *config.QueueMode { return &s.FollowUpMode })
	case *protocol.SetAutoCompaction:
		return nil, e.setEnabled("compaction", c.Enabled, func(s *config.Settings) *bool { return &s.Compaction.Enabled })
	case *protocol.SetAutoRetry:
		return nil, e.setEnabled("retry", c.Enabled, func(s *config.Settings) *bool { return &s.Retry.Enabled })
	}
	return e.inspect(command)
}

// inspect serves the commands that change nothing.
func (e *Engine) inspect(command protocol.Record) (any, error) {
	now := e.now()
	switch c := command.(type) {
	case *protocol.GetState:
		return e.state(), nil
	case *protocol.GetMessages:
		return protocol.Messages{Messages: session.Messages(now.session.Context())}, nil
	case *protocol.GetAvailableModels:
		return protocol.Models{Models: e.services.Models.Available()}, nil
	case *protocol.GetAvailableThinkingLevels:
		return protocol.Levels{Levels: now.levels()}, nil
	case *protocol.GetSessionStats:
		return e.stats(), nil
	case *protocol.GetForkMessages:
		return forkPoints(now.session), nil
	case *protocol.GetEntries:
		return e.entriesSince(c.Since)
	case *protocol.GetTree:
		return e.tree(), nil
	case *protocol.GetLastAssistantText:
		return lastText(now.session), nil
	case *protocol.GetBranch:
		leaf := now.session.Leaf()
		return protocol.Entries{Entries: session.Branch(leaf), LeafID: idOf(leaf)}, nil
	case *protocol.GetWorkspace:
		return now.workspace(), nil
	case *protocol.GetContext:
		return e.contextParts(now)
	case *protocol.GetCommands:
		return e.slashCommands(), nil
	}
	return nil, fmt.Errorf("%s is not a command", command.Type())
}
