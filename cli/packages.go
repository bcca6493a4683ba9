package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"archimedes/internal/agent/packages"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/store/config"
	"archimedes/internal/term"
)

const sourceExamples = `  archimedes install npm:@example/kit
  archimedes install git:github.com/example/kit@v1
  archimedes install https://github.com/example/kit
  archimedes install -l ./kit`

func newPackageCommands(p *process) []*cobra.Command {
	var local bool
	f := new(flags)
	command := func(cmd *cobra.Command, run func(packageManager, context.Context, []string) error) *cobra.Command {
		cmd.Flags().BoolVarP(&f.approve, "approve", "a", false, "trust this project's settings, this once")
		cmd.Flags().BoolVar(&f.noApprove, "no-approve", false, "ignore this project's settings, this once")
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			manager, err := p.with(f).packageManager(local)
			if err != nil {
				return err
			}
			return run(manager, cmd.Context(), args)
		}
		return cmd
	}
	install := command(&cobra.Command{
		Use: "install SOURCE", Short: "Install a package of extensions, skills, templates or themes",
		Example: sourceExamples, Args: packageArgs(cobra.ExactArgs(1)),
	}, packageManager.install)
	remove := command(&cobra.Command{
		Use: "remove SOURCE", Aliases: []string{"uninstall"}, Short: "Remove a package",
		Args: packageArgs(cobra.ExactArgs(1)),
	}, packageManager.remove)
	for _, cmd := range []*cobra.Command{install, remove} {
		cmd.Flags().BoolVarP(&local, "local", "l", false, "change the project's packages instead of yours")
	}
	var named []string
	update := command(&cobra.Command{
		Use: "update [SOURCE]", Short: "Update all packages, or one", Args: packageArgs(cobra.MaximumNArgs(1)),
	}, func(m packageManager, ctx context.Context, args []string) error {
		return m.update(ctx, append(args, named...))
	})
	// These are Pi's spellings, whose update by itself is that of Pi.
	update.Flags().StringArrayVar(&named, "extension", nil, "")
	update.Flags().Bool("extensions", false, "")
	update.Flags().Bool("all", false, "")
	for _, name := range []string{"extension", "extensions", "all"} {
		update.Flags().Lookup(name).Hidden = true
	}
	list := command(&cobra.Command{
		Use: "list", Short: "List the packages in the settings", Args: packageArgs(cobra.NoArgs),
	}, packageManager.list)
	return []*cobra.Command{install, remove, update, list, newConfigCommand()}
}

// packageArgs allows for a prompt without quotes that starts with the command's name.
func packageArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf(`the command is "archimedes %s"; put a prompt in quotes`, cmd.Use)
		}
		return nil
	}
}

// newConfigCommand keeps a habit from Pi from being sent to a model as a prompt.
func newConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use: "config", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New(`use /plugins to switch extensions on and off, or pass -p to send this as a prompt`)
		},
	}
}

// packageManager serves the commands for packages.
type packageManager struct {
	*process
	installer packages.Installer
	// lists are the user's and a trusted project's. The target is the one to change.
	lists  []packages.List
	target packages.List
	// ignored says that a project has settings, but no trust.
	ignored bool
}

func (l launcher) packageManager(local bool) (packageManager, error) {
	w, _ := workspace.Load(workspace.Spec{Env: l.Env, AgentDir: l.AgentDir(), Dir: l.WorkDir, Trust: l.flags.trust()})
	user := packages.List{Env: l.Env, Scope: packages.User, Dir: w.AgentDir}
	project := packages.List{Env: l.Env, Scope: packages.Project, Dir: config.ProjectDir(w.Dir)}
	m := packageManager{
		process: l.process, lists: []packages.List{user}, target: user, ignored: w.NeedsTrust,
		installer: packages.Installer{Env: l.Env, NPMCommand: w.Settings().NPMCommand, Output: l.stderr},
	}
	if w.Trusted {
		m.lists = append(m.lists, project)
	}
	if !local {
		return m, nil
	}
	m.target = project
	// npm and git would obey what a project has put in their directories.
	planted := slices.ContainsFunc([]string{"npm", "git"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(project.Dir, name))
		return err == nil
	})
	if !w.Trusted && (l.flags.noApprove || planted || resources.NeedsTrust(l.Env, w.Dir)) {
		return m, errors.New("the project is not trusted: pass --approve to change its packages")
	}
	return m, nil
}

// typed places a source from the command line, where a path starts at the working directory.
func (m packageManager) typed(text string) (packages.Package, error) {
	source, err := packages.Parse(text)
	if source.Kind == packages.Local {
		source.Name = m.Abs(source.Name)
	}
	return packages.Locate(m.Env, source, m.target.Scope, m.target.Dir), err
}

func (m packageManager) say(format string, args ...any) {
	fmt.Fprintln(m.stdout, term.Plain(fmt.Sprintf(format, args...)))
}

func (m packageManager) install(ctx context.Context, args []string) error {
	p, err := m.typed(args[0])
	if err != nil {
		return err
	}
	if _, err := m.target.Read(); err != nil {
		return err
	}
	if err := m.installer.Install(ctx, p); err != nil {
		return fmt.Errorf("%s is not installed: %w", p.Identity(), err)
	}
	if err := m.target.Add(ctx, p); err != nil {
		return err
	}
	m.say("Installed %s", p.Text)
	return nil
}

func (m packageManager) remove(ctx context.Context, args []string) error {
	found, err := m.find(args[0], m.target)
	if err != nil {
		return err
	}
	if err := m.installer.Remove(ctx, found[0].Package); err != nil {
		return fmt.Errorf("%s is not removed: %w", found[0].Identity(), err)
	}
	if err := m.target.Delete(ctx, found[0].Package); err != nil {
		return err
	}
	m.say("Removed %s", found[0].Text)
	return nil
}

// find returns the entries that a source means. It may also be spelt as in the settings, or without its npm: or git:.
func (m packageManager) find(text string, lists ...packages.List) ([]packages.Listed, error) {
	p, err := m.typed(text)
	if err != nil {
		return nil, err
	}
	listed, err := readAll(lists)
	if err != nil {
		return nil, err
	}
	for _, matches := range []func(packages.Listed) bool{
		func(entry packages.Listed) bool { return entry.Identity() == p.Identity() },
		func(entry packages.Listed) bool { return entry.Name == text },
	} {
		found := slices.DeleteFunc(slices.Clone(listed), func(entry packages.Listed) bool { return !matches(entry) })
		if len(found) > 0 {
			return found, nil
		}
	}
	whose := "the " + string(lists[0].Scope) + "'s"
	if len(lists) > 1 {
		whose = "the"
	}
	return nil, fmt.Errorf(`%s settings have no package %s: see "archimedes list"`, whose, text)
}

func readAll(lists []packages.List) (all []packages.Listed, err error) {
	for _, list := range lists {
		listed, err := list.Read()
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}

// usersCopy returns the user's package where a project's entry only adjusts that.
func usersCopy(entry packages.Listed, all []packages.Listed) packages.Package {
	if entry.Adjusts {
		isSame := func(other packages.Listed) bool { return other.Identity() == entry.Identity() }
		return all[slices.IndexFunc(all, isSame)].Package
	}
	return entry.Package
}

// update goes on after a package that fails.
func (m packageManager) update(ctx context.Context, sources []string) error {
	if m.Env.Offline() {
		return packages.ErrOffline
	}
	chosen, err := m.choose(sources)
	failures, changed := []error{err}, false
	for _, entry := range chosen {
		if usersCopy(entry, chosen) != entry.Package {
			continue
		}
		change, err := m.installer.Update(ctx, entry.Package)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s is not updated: %w", entry.Identity(), err))
		case change.From == "" && change.To != "":
			m.say("Installed %s at %s", entry.Text, change.To)
		case change.From != change.To:
			m.say("Updated %s from %s to %s", entry.Text, change.From, change.To)
		}
		changed = changed || change.From != change.To
	}
	err = errors.Join(failures...)
	if err == nil && !changed {
		m.say("No package has an update.")
	}
	m.noteIgnored()
	return err
}

func (m packageManager) choose(sources []string) (chosen []packages.Listed, err error) {
	if len(sources) == 0 {
		return readAll(m.lists)
	}
	for _, source := range sources {
		found, err := m.find(source, m.lists...)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, found...)
	}
	return chosen, nil
}

func (m packageManager) list(context.Context, []string) error {
	all, err := readAll(m.lists)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		m.say("No packages installed.")
	}
	headings := map[packages.Scope]string{packages.User: "User packages:", packages.Project: "Project packages:"}
	for i, entry := range all {
		if i == 0 {
			m.say("%s", headings[entry.Scope])
		} else if entry.Scope != all[i-1].Scope {
			m.say("\n%s", headings[entry.Scope])
		}
		name, p := entry.Text, usersCopy(entry, all)
		if entry.Filtered {
			name += " (filtered)"
		}
		place := p.Dir
		if !p.Installed() {
			place = "not installed"
		}
		m.say("  %s\n    %s", name, place)
	}
	m.noteIgnored()
	return nil
}

func (m packageManager) noteIgnored() {
	if !m.ignored {
		return
	}
	project := packages.List{Env: m.Env, Scope: packages.Project, Dir: config.ProjectDir(m.WorkDir)}
	if listed, _ := project.Read(); len(listed) > 0 {
		m.warn("the project's packages are left out: pass --approve if you trust it")
	}
}
