// Package sudo runs commands as root with the person's consent and password, and keeps bash from trying to.
package sudo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
	"archimedes/protocol"
)

const day = 24 * time.Hour

var (
	ttlMs = plugin.Setting[int]{
		Key: "ttlMs", Default: 900_000, Max: int(day.Milliseconds()),
		Help: "Milliseconds for which the password is kept in memory",
	}
	defaultTimeoutMs = plugin.Setting[int]{
		Key: "defaultTimeoutMs", Default: 120_000, Min: 1, Max: int(day.Milliseconds()),
		Help: "Milliseconds that a command may take",
	}
	runDetails = plugin.Details[Details]{Tool: toolName}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:           "sudo",
		Key:          "sudo",
		Description:  "Runs commands as root, with your consent and a masked prompt",
		Settings:     plugin.Fields(ttlMs, defaultTimeoutMs),
		Declares:     []plugin.Declaration{runDetails},
		Capabilities: plugin.Capabilities{ToolKinds: map[string]plugin.ToolKind{toolName: plugin.KindExecute}},
		Setup:        setup,
	}
}

func setup(ctx context.Context, host plugin.Host) error {
	e := &executor{host: host, cache: cache{ttl: time.Duration(ttlMs.Get(host)) * time.Millisecond}}
	e.program = sync.OnceValue(func() string { return findSudo(host.Shell("").Env) })
	context.AfterFunc(ctx, e.cache.forget)
	host.AddTool(e.tool())
	plugin.BeforeCall.On(host, e.guard)
	host.AddCommand(plugin.Command{
		Name: "sudo", Description: "[forget] · Say whether the sudo password is kept, or forget it", Run: e.command,
	})
	return nil
}

func (e *executor) command(_ context.Context, arguments string) error {
	switch strings.ToLower(arguments) {
	case "forget":
		e.cache.forget()
	case "":
	default:
		return errors.New("/sudo says whether the password is kept, and /sudo forget drops it")
	}
	message := i18n.ID("No sudo password is kept.")
	if password, until := e.cache.get(); password != "" {
		message = fmt.Sprintf("The sudo password is kept in memory until %s. /sudo forget drops it.",
			until.Format("15:04"))
	}
	e.host.Notify(protocol.SeverityInfo, message)
	return nil
}
