package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"archimedes/cli/internal/doctor"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/app"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/plugins/subagent"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/store/config"
	"archimedes/internal/worker"
	"archimedes/internal/worker/server"
	"archimedes/plugin"
)

func newWorkerCommand(p *process) *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Run a subagent's commands and tools for another machine",
		Long: "Serve one task of a subagent on stdin and stdout. The agent starts this itself, through ssh, Docker,\n" +
			"Kubernetes or a command of yours. It ends its commands when its input closes.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts := server.Options{Version: app.Version, Env: p.Env, NewGuard: permission.WorkersGuard}
			return server.Serve(cmd.Context(), opts, p.stdin, p.stdout)
		},
	}
}

// values are a plugin's settings outside any agent.
type values plugin.Values

func (v values) Settings() plugin.Values { return v }

// workerChecks has none for a user without workers.
func (p *process) workerChecks(plugins manifest.List) []doctor.Check {
	settings, _ := config.Load(p.AgentDir(), "") // the check of the files reports what is wrong
	fleet, _ := manifest.Configure(plugins.Find(status.ID), settings)
	local := p.Program().Beside(p.Env, p.Models().Secrets())
	workers, problems := subagent.Workers(values(fleet.Values), func() worker.Local { return local })
	if len(workers)+len(problems) == 0 {
		return nil
	}
	return []doctor.Check{{Name: "Workers", Run: func(ctx context.Context) []doctor.Finding {
		findings := make([]doctor.Finding, len(workers))
		var checking sync.WaitGroup
		for i, w := range workers {
			checking.Go(func() { findings[i] = examineWorker(ctx, w) })
		}
		checking.Wait()
		return append(findings, doctor.Faults(doctor.FixTheFile, problems...)...)
	}}}
}

func examineWorker(ctx context.Context, w *worker.Worker) doctor.Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it has not answered in a minute"))
	defer cancel()
	state, err := w.Check(ctx)
	if err != nil {
		return doctor.Finding{
			Grade: doctor.Faulty, Text: w.Name + ": " + err.Error(),
			Fix: "mend that, or its entry under workers in settings.json",
		}
	}
	return doctor.Finding{Text: w.Name + ": " + state}
}
