package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"archimedes/cli/internal/doctor"
	"archimedes/internal/app"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/store/config"
)

func newDoctorCommand(p *process) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check your files, credentials, models, shell, keyring, clipboard, terminal, MCP servers and workers",
		Long: "Check the set-up, and say how to fix each fault. It asks no model.\n" +
			"The exit status is 1 if there is a fault; what is marked ! only limits some feature.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home := doctor.Home{
				Env: p.Env, AgentDir: p.AgentDir(), WorkDir: p.WorkDir,
				Models: p.Models(), Plugins: p.with(new(flags)).manifest(),
				Sessions: p.Sessions(p.WorkDir, "", config.Undecided),
			}
			checks := append(home.Checks(), doctor.Check{Name: "MCP", Run: p.examineServers})
			checks = append(checks, p.workerChecks(home.Plugins)...)
			report, faulty := doctor.Report(cmd.Context(), checks)
			fmt.Fprintf(p.stdout, "Archimedes %s\n\n%s", app.Version, report)
			if faulty {
				return exitCode(1)
			}
			return nil
		},
	}
}

func (p *process) examineServers(ctx context.Context) []doctor.Finding {
	place := (&mcpCommands{process: p}).place()
	all, problems := servers.Load(place)
	if len(all)+len(problems) == 0 {
		return []doctor.Finding{{Text: "no server is configured"}}
	}
	findings := make([]doctor.Finding, len(all))
	var checking sync.WaitGroup
	for i, server := range all {
		checking.Go(func() {
			checked := checkServer(ctx, p.MCP(), client.Spec{Server: server, Place: place})
			findings[i].Text = checked.Name + ": " + checked.summary()
			if checked.Error != "" {
				fix := "correct its entry in " + checked.Source + `, or set "enabled": false there`
				if checked.State == status.NeedsAuth {
					fix = "archimedes mcp login " + checked.Name
				}
				findings[i] = doctor.Finding{Grade: doctor.Faulty, Text: checked.Name + ": " + checked.Error, Fix: fix}
			}
		})
	}
	checking.Wait()
	return append(findings, doctor.Faults(doctor.FixTheFile, problems...)...)
}
