package tui

import (
	"archimedes/llm"
	"archimedes/protocol"
)

// Surface is the transcript, the editor and the terminal that views and dialogs write to. Its methods never wait.
type Surface interface {
	Note(severity protocol.Severity, message string)
	// The others are those of plugin.Terminal.
	Signal(sequence string)
	Insert(text string)
	Attach(image llm.Block, replacing string)
}

// ownSurface is that of an application that has the terminal to itself.
type ownSurface struct{ *App }

func (s ownSurface) Note(severity protocol.Severity, message string) {
	s.transcript.Note(severity, message)
}

func (s ownSurface) Signal(sequence string) { s.write(sequence) }

func (s ownSurface) Insert(text string) { s.composer.editor.Paste(text) }

func (s ownSurface) Attach(image llm.Block, replacing string) { s.attach(image, replacing) }
