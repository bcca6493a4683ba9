// Package folders gives the model a folder's own instructions when its work first touches that folder.
package folders

import (
	"slices"
	"strings"
	"sync"

	"archimedes/internal/agent"
	"archimedes/internal/agent/resources"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/worker"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	customType = "instructions"
	preamble   = "These instructions hold for work in their folders, and outrank those from further up."
)

// Told is one of the files in a message. They are its details.
type Told struct {
	Path       string `json:"path"`
	ImportedBy string `json:"importedBy,omitzero"`
	Bytes      int    `json:"bytes"`
}

// In returns the files that a message tells of.
func In(message *llm.Message) (files []Told) {
	if message.Role == llm.RoleCustom && message.CustomType == customType {
		_ = jsonx.Unmarshal(message.Details, &files) // another program's message tells of none
	}
	return files
}

// Guide works out what the model has been told from its context, so that is right after a compaction, a move in the
// tree or a restart. It is safe for concurrent use.
type Guide struct {
	Parts *agent.Parts
	// Record adds a message after the results of the current reply, and so leaves the request's prefix as it is.
	Record func(*llm.Message)
	Screen resources.Screen
	// Remote is set if the calls work in a copy of the project on another machine.
	Remote *worker.Place

	mu sync.Mutex
	// pending are the files on their way into the context, for the calls of reply.
	pending []string
	reply   *session.Entry
	warned  map[string]bool
}

// Visit takes a call that has run.
func (g *Guide) Visit(call tool.Call) {
	paths := g.touched(call)
	if len(paths) == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	files, problems := g.Parts.Workspace.Resources().FolderInstructions(paths, g.known())
	g.warn(problems)
	files = g.Screen(files)
	if len(files) == 0 {
		return
	}
	for _, file := range files {
		g.pending = append(g.pending, file.Path)
	}
	g.Record(g.message(files))
}

// known needs mu.
func (g *Guide) known() (paths []string) {
	var reply *session.Entry
	for _, item := range g.Parts.Journal.Session.Context() {
		if item.Message.Role == llm.RoleAssistant {
			reply = item.Entry
		}
		for _, file := range In(item.Message) {
			paths = append(paths, file.Path)
		}
	}
	if reply != g.reply {
		g.reply, g.pending = reply, nil
	}
	return slices.Concat(paths, g.pending)
}

// warn needs mu.
func (g *Guide) warn(problems []error) {
	if g.warned == nil {
		g.warned = map[string]bool{}
	}
	for _, problem := range problems {
		if !g.warned[problem.Error()] {
			g.warned[problem.Error()] = true
			g.Parts.Events.Warn(problem.Error())
		}
	}
}

func (g *Guide) message(files []resources.InstructionFile) *llm.Message {
	texts := []string{preamble}
	var told []Told
	for _, file := range files {
		texts = append(texts, file.String())
		told = append(told, Told{file.Path, file.ImportedBy, len(file.Text)})
	}
	return &llm.Message{
		Role: llm.RoleCustom, CustomType: customType, Details: jsonx.MustMarshal(told), Timestamp: llm.Now(),
		Content: llm.Content{llm.Text(g.Parts.Registry.Secrets().Mask(strings.Join(texts, "\n\n")))},
	}
}
