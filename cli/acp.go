package cli

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"archimedes/internal/app"
	"archimedes/internal/front/acp"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/session"
)

func newACPCommand(p *process) *cobra.Command {
	var login bool
	cmd := &cobra.Command{
		Use:     "acp [-- agent flags]",
		Short:   "Serve an editor over the Agent Client Protocol, on stdin and stdout",
		Example: "  archimedes acp -- --model sonnet --permission plan",
		RunE: func(cmd *cobra.Command, args []string) error {
			// An editor adds the flag at the end, which may be after the --.
			if login || slices.Contains(args, acp.LoginFlag) {
				return p.signInForEditor(cmd.Context())
			}
			home, err := p.acpHome(args)
			if err != nil {
				return err
			}
			return acp.Serve(cmd.Context(), home, p.stdin, p.stdout)
		},
	}
	cmd.Flags().BoolVar(&login, "login", false,
		"sign in to a provider instead, as an editor has you do in its terminal")
	return cmd
}

func (p *process) acpHome(args []string) (acp.Home, error) {
	f, err := sessionFlags("acp", args)
	if err != nil {
		return acp.Home{}, err
	}
	p.adopt(f)
	opts, err := p.with(f).engineOptions()
	services := p.services(p.with(f).plugins())
	services.SignIn = nil // package acp knows what the editor offers
	p.SweepLater(p.with(f).store())
	storeOf := func(workDir string) session.Store {
		return p.Sessions(cmp.Or(workDir, p.WorkDir), f.sessionDir, f.trust())
	}
	return acp.Home{
		Version: app.Version, Store: storeOf, UnsavedDir: filepath.Join(p.AgentDir(), "archimedes", "acp-unsaved"),
		HasCredentials: func() bool { return len(services.Models.Available()) > 0 },
		Start: func(s *session.Session, given []*servers.Server) acp.Engine {
			services, opts := services, opts
			services.Plugins = f.narrow(p.with(f).manifest(given...))
			opts.Store = new(storeOf(s.Header().WorkDir))
			conn, e := startEngine(services, opts, s, true)
			return acp.Engine{Conn: conn, Close: e.Close, Plugins: services.Plugins}
		},
	}, err
}
