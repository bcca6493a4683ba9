package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/app"
	"archimedes/internal/bridge/pi"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	piPackage "archimedes/pi"
	"archimedes/plugin"
)

func newInsidePiCommand(p *process) *cobra.Command {
	var packageVersion string
	cmd := &cobra.Command{
		Use:    "inside-pi",
		Short:  "Run the plugins for the Pi package",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if packageVersion != app.Version {
				return fmt.Errorf("the Pi package is version %s, but the program is %s: install both from one release",
					packageVersion, app.Version)
			}
			return pi.Serve(cmd.Context(), p.stdin, p.stdout, p.insidePi)
		},
	}
	cmd.Flags().StringVar(&packageVersion, "package", "", "the package's `version`")
	return cmd
}

func (p *process) insidePi(start pi.Start) (_ pi.Setup, err error) {
	studio := p.Env.Get(pi.StudioVariable)
	p.Env = p.Env.Without(pi.StudioVariable)
	given := func(names ...string) bool {
		return slices.ContainsFunc(start.Flags, func(flag string) bool { return slices.Contains(names, flag) })
	}
	f := &flags{noMCP: given("--no-mcp")}
	if start.Permission != "" {
		f.permission, err = permission.ParseMode(start.Permission)
		if err != nil {
			return pi.Setup{}, fmt.Errorf("--permission %w", err)
		}
	}
	if start.Chosen != "" {
		p.editor.permission.Mode = jsonx.MustMarshal(start.Chosen)
	}
	plugins := slices.DeleteFunc(p.with(f).plugins(), func(known plugin.Plugin) bool {
		added := slices.ContainsFunc(p.added, func(own plugin.Plugin) bool { return own.ID == known.ID })
		return !added && known.ID != "editor" && !slices.Contains(start.Plugins, known.ID)
	})
	opts := engine.Options{Tools: toolbox.Choice{Exclude: p.editor.disabledTools}, AsksTrust: studio != ""}
	opts.Resources = resources.Options{
		NoInstructions: given("--no-context-files", "-nc"), NoSkills: given("--no-skills", "-ns"),
		NoTemplates: given("--no-prompt-templates", "-np"),
	}
	// Under Studio, Pi distrusts a project only because it could not ask.
	if given("--no-approve", "-na") || start.Distrusted && studio == "" {
		opts.Trust = config.Distrusted
	} else if given("--approve", "-a") {
		opts.Trust = config.Trusted
	}
	p.SweepLater(p.with(f).store())
	services := p.services(plugins)
	services.SignIn = bySlashCommand
	return pi.Setup{
		Services: services, Options: opts, Version: app.Version, Studio: studio,
		Home: ui.Home{Env: p.Env, AgentDir: p.AgentDir(), Models: p.Models(), HTTP: p.HTTP(), Plugins: plugins},
	}, nil
}

// studioOnPi leaves the flags to Pi, which has some that we lack.
func (p *process) studioOnPi(name string, args []string) (h home.Home, err error) {
	launch := pi.Launch{Program: p.Env.Program(name), Args: args, Env: p.editor.bridge.PassOn(p.Env)}
	if filepath.Base(name) != name {
		launch.Program, _ = exec.LookPath(p.Abs(name))
	}
	if launch.Program == "" {
		return h, fmt.Errorf("--engine: there is no program %s; install Pi, or give its path", name)
	}
	launch.Binary, err = os.Executable()
	if err != nil {
		return h, err
	}
	launch.Package, err = pi.Unpack(piPackage.Files, filepath.Join(p.AgentDir(), "archimedes", "pi"))
	if err != nil {
		return h, fmt.Errorf("unpack the Pi package: %w", err)
	}
	h = p.with(new(flags)).homeWithoutEngine()
	launch.Plugins = h.Plugins
	h.Start = func(s *session.Session) (home.Engine, error) {
		remote, err := pi.Connect(launch, s)
		return home.Engine{Conn: remote, Close: remote.Stop}, err
	}
	return h, nil
}
