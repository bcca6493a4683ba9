package cli

import (
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"

	xterm "golang.org/x/term"

	"archimedes/internal/mcp/client"
	"archimedes/internal/provider/models"
	"archimedes/internal/provider/wire"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/term"
)

// process is what the operating system gave the program, and what all its commands share.
type process struct {
	stdin, stdout, stderr *os.File
	env                   environ.Env
	workDir               string
	// lent counts the other programs that have the terminal.
	lent   *atomic.Int32
	editor fromEditor
	debug  bool

	http   *http.Client
	models *models.Registry
	mcp    *client.Pool
	log    *slog.Logger
	// sweep runs once, and is nil until a command has opened the sessions.
	sweep func()
	// warnings are repeated by a full-screen UI, which hides stderr.
	warnings []string
}

func (p *process) agentDir() string { return config.AgentDir(p.env, p.workDir) }

func (p *process) abs(path string) string { return p.env.Abs(p.workDir, path) }

func (p *process) absAll(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, p.abs(path))
	}
	return all
}

func (p *process) warn(message string) {
	term.Complain(p.stderr, message)
	p.warnings = append(p.warnings, message)
}

// openModels returns the process's one registry.
func (p *process) openModels() *models.Registry {
	if p.models == nil {
		settings, _ := config.Load(p.agentDir(), "") // an engine reports its problems
		p.http = wire.NewHTTPClient(p.env, settings.HTTPProxy)
		p.models = models.Open(models.Options{AgentDir: p.agentDir(), WorkDir: p.workDir, Env: p.env, HTTP: p.http})
	}
	return p.models
}

func (p *process) close() {
	if p.sweep != nil {
		p.sweep()
	}
	if p.models != nil {
		p.models.Close()
	}
}

func isTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }
