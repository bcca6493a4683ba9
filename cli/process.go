package cli

import (
	"log/slog"
	"os"
	"sync/atomic"

	xterm "golang.org/x/term"

	"archimedes/internal/app"
	"archimedes/internal/bridge/extensions"
	"archimedes/internal/term"
	"archimedes/plugin"
)

// process is what the operating system gave the program, and what all its commands share.
type process struct {
	app.App
	stdin, stdout, stderr *os.File
	// added are the plugins that Main was given.
	added []plugin.Plugin
	// handedOver counts the other programs that have the terminal.
	handedOver *atomic.Int32
	editor     fromEditor
	debug      bool
	log        *slog.Logger
	// warnings are repeated by a full-screen UI, which hides stderr.
	warnings []string
	// foreignFlags are those that only an extension can have declared.
	foreignFlags []extensions.Flag
}

func (p *process) absAll(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, p.Abs(path))
	}
	return all
}

func (p *process) warn(message string) {
	term.Complain(p.stderr, message)
	p.warnings = append(p.warnings, message)
}

func isTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }
