package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"archimedes/internal/app"
)

// openLog returns the process's debug log, or nil if nobody asked for one. ARCHIMEDES_DEBUG is a switch or a path.
func (p *process) openLog() *slog.Logger {
	path := strings.TrimSpace(p.Env.Get("ARCHIMEDES_DEBUG"))
	on, err := strconv.ParseBool(cmp.Or(path, "false"))
	switch {
	case p.log != nil || err == nil && !on && !p.debug:
		return p.log
	case err == nil:
		name := fmt.Sprintf("%s-%d.jsonl", time.Now().Format("2006-01-02T15-04-05"), os.Getpid())
		path = filepath.Join(p.AgentDir(), "archimedes", "logs", name)
	default:
		path = p.Abs(path)
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // opening the file says what is wrong
	// Each record is written at once, so the file needs no closing and survives a crash.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		p.warn("there is no debug log: " + err.Error())
		p.log = slog.New(slog.DiscardHandler)
		return p.log
	}
	p.warn("the debug log is " + path)
	p.log = slog.New(slog.NewJSONHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))
	p.log.Info("start", "version", app.Version, "os", runtime.GOOS, "arch", runtime.GOARCH)
	return p.log
}
