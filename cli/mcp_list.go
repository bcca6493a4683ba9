package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
)

// checkedServer is a server after an attempt to connect.
type checkedServer struct {
	Name   string       `json:"name"`
	Source string       `json:"source"`
	State  status.Phase `json:"state"`
	Tools  []string     `json:"tools"`
	Error  string       `json:"error,omitzero"`
}

func (m *mcpCommands) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "Connect to each server, and show its state and tools", Args: cobra.NoArgs,
		Long: "Connect to each enabled server, and show its state and tools.\n" +
			"The exit status is 1 if an entry is broken or a server does not connect.",
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		specs, problems := m.load()
		var report struct {
			Servers []checkedServer `json:"servers"`
			Errors  []string        `json:"errors"`
		}
		report.Servers = make([]checkedServer, len(specs))
		for _, problem := range problems {
			report.Errors = append(report.Errors, problem.Error())
		}
		pool := m.MCP()
		var checking sync.WaitGroup
		for i, spec := range specs {
			checking.Go(func() { report.Servers[i] = checkServer(cmd.Context(), pool, spec) })
		}
		checking.Wait()

		var text strings.Builder
		failed := problems != nil
		for _, s := range report.Servers {
			text.WriteString(s.describe())
			failed = failed || s.Error != ""
		}
		switch {
		case *asJSON:
			fmt.Fprintf(m.stdout, "%s\n", jsonx.MustMarshal(report))
		case len(specs) == 0:
			fmt.Fprintln(m.stdout, "No MCP server is configured. See archimedes mcp add --help")
		default:
			fmt.Fprint(m.stdout, term.Plain(text.String()))
		}
		if failed {
			return exitCode(1)
		}
		return nil
	}
	return cmd
}

func checkServer(ctx context.Context, pool *client.Pool, spec client.Spec) checkedServer {
	checked := checkedServer{Name: spec.Name, Source: spec.Source, State: status.Disabled}
	if spec.Disabled {
		return checked
	}
	holder := new(client.Holder)
	server := pool.Hold(spec, cache.Contents{}, holder)
	defer server.Release(holder)
	switch err := server.Connect(ctx); {
	case errors.Is(err, signin.ErrNeeded) && spec.SignsIn():
		checked.State, checked.Error = status.NeedsAuth, fmt.Sprintf("%v; run: archimedes mcp login %s", err, spec.Name)
	case err != nil:
		checked.State, checked.Error = status.Failed, err.Error()
	default:
		checked.State = status.Connected
		for _, t := range server.State().Catalog.Tools {
			if spec.Route(t.Name, false) != servers.Hidden {
				checked.Tools = append(checked.Tools, t.Name)
			}
		}
	}
	return checked
}

func (s checkedServer) summary() string {
	return status.Server{Phase: s.State, Tools: len(s.Tools)}.Summary(time.Now())
}

func (s checkedServer) describe() string {
	text := fmt.Sprintf("%s: %s\n  from %s\n", s.Name, s.summary(), s.Source)
	if detail := s.Error + strings.Join(s.Tools, ", "); detail != "" {
		text += "  " + strings.ReplaceAll(detail, "\n", "\n  ") + "\n"
	}
	return text
}
