package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"archimedes/internal/agent/resources"
	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/store/config"
)

// openMCP returns the process's one pool.
// mcpCommands are the subcommands of "archimedes mcp".
type mcpCommands struct {
	*process
	local, approve bool
}

func newMCPCommand(p *process) *cobra.Command {
	m := &mcpCommands{process: p}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Add, remove and check MCP servers, and sign in to them",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add, remove, list := m.addCommand(), m.removeCommand(), m.listCommand()
	login, logout := m.loginCommand(), m.logoutCommand()
	for _, sub := range []*cobra.Command{add, remove, login, logout} {
		sub.Flags().BoolVarP(&m.local, "local", "l", false, "use the project's .pi/mcp.json")
	}
	for _, sub := range []*cobra.Command{list, login, logout} {
		sub.Flags().BoolVarP(&m.approve, "approve", "a", false, "trust this project's servers, this once")
	}
	cmd.AddCommand(add, remove, list, login, logout)
	return cmd
}

func (m *mcpCommands) place() servers.Place {
	settings, _ := config.Load(m.AgentDir(), "") // an agent reports its problems
	trust, err := config.ProjectTrust(m.AgentDir(), m.WorkDir, settings.DefaultProjectTrust)
	if err != nil {
		m.warn(err.Error())
	}
	trusted := m.approve || trust == config.Trusted
	return servers.Place{Env: m.Env, AgentDir: m.AgentDir(), WorkDir: m.WorkDir, Trusted: trusted}
}

// file is the one that add and remove change.
func (m *mcpCommands) file() string {
	if m.local {
		return m.place().OverrideFile()
	}
	return m.place().UserFile()
}

// load warns of what it leaves out.
func (m *mcpCommands) load() (specs []client.Spec, problems []error) {
	place := m.place()
	all, problems := servers.Load(place)
	if !place.Trusted && resources.NeedsTrust(m.Env, m.WorkDir) {
		m.warn("any servers of this project are left out: pass --approve if you trust it")
	}
	for _, problem := range problems {
		m.warn(problem.Error())
	}
	for _, server := range all {
		specs = append(specs, client.Spec{Server: server, Place: place})
	}
	return specs, problems
}

func (m *mcpCommands) find(name string) (client.Spec, error) {
	specs, _ := m.load()
	meant := func(spec client.Spec) bool { return spec.Name == name && (!m.local || spec.Source == m.file()) }
	at := slices.IndexFunc(specs, meant)
	if at < 0 {
		return client.Spec{}, fmt.Errorf("there is no MCP server %q; see archimedes mcp list", name)
	}
	return specs[at], nil
}

func (m *mcpCommands) removeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove SERVER", Short: "Remove a server from mcp.json; its sign-in stays", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := servers.Remove(cmd.Context(), m.place(), m.file(), args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(m.stdout, "Removed %s from %s\n", args[0], m.file())
			return err
		},
	}
}

func (m *mcpCommands) loginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login SERVER", Short: "Sign in to a server that uses OAuth", Args: cobra.ExactArgs(1)}
	seconds := cmd.Flags().Int("timeout", 300, "give up after so many `seconds`")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the address, as over SSH")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec, err := m.find(args[0])
		if err != nil {
			return err
		}
		late := fmt.Errorf("nobody signed in within %d seconds", *seconds)
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), time.Duration(*seconds)*time.Second, late)
		defer cancel()
		person, holder := &console{in: m.stdin, out: m.stderr}, new(client.Holder)
		if !*noBrowser {
			person.browse = func(address string) { signin.OpenBrowser(m.Env, address) }
		}
		server := m.MCP().Hold(spec, cache.Contents{}, holder)
		defer server.Release(holder)
		if err := server.SignIn(ctx, person); err != nil {
			return fmt.Errorf("%s: %w", spec.Name, err)
		}
		_, err = fmt.Fprintf(m.stdout, "Signed in to %s.\n", spec.Name)
		return err
	}
	return cmd
}

func (m *mcpCommands) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout SERVER", Short: "Delete a server's tokens from the keyring", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := m.find(args[0])
			if err != nil {
				return err
			}
			existed, err := m.MCP().SignOut(cmd.Context(), spec)
			if err != nil {
				return fmt.Errorf("%s: %w", spec.Name, err)
			}
			done := "There was no sign-in to"
			if existed {
				done = "Signed out of"
			}
			_, err = fmt.Fprintf(m.stdout, "%s %s.\n", done, spec.Name)
			return err
		},
	}
}
