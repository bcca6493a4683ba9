package permission

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/plugin"
)

const needsOutside = "needs to run outside the sandbox"

var (
	sandboxSetting = plugin.Setting[string]{
		Key: "sandbox", Default: "auto", Choices: []string{"auto", "on", "off"},
		Help: "Whether commands run in the sandbox: auto is on for Linux, and off for macOS",
	}
	networkSetting = plugin.Setting[string]{
		Key: "network", Default: "open", Choices: []string{"open", "closed"},
		Help: "Whether commands in the sandbox reach the network",
	}
	hostsSetting = plugin.Setting[[]string]{
		Key: "allowedHosts", Default: []string{},
		Help: "If there are any, the only hosts that commands in the sandbox reach",
	}
	socketsSetting = plugin.Setting[[]string]{
		Key: "allowedSockets", Default: []string{},
		Help: "More Unix sockets, or directories of them, that commands in the sandbox reach",
	}
)

// Sandbox returns what confines commands on this machine, under the plugin's settings.
func Sandbox(from interface{ Settings() plugin.Values }) sandbox.Level {
	wanted := sandboxSetting.Get(from)
	if wanted == "off" {
		return sandbox.None
	}
	level := sandbox.Available()
	if level == sandbox.Seatbelt && wanted != "on" {
		return sandbox.None
	}
	return level
}

// sandboxSettings are those of one load. Nothing is looked up before the first call.
type sandboxSettings struct {
	level  func() sandbox.Level
	caches func() caches
	// launchers are the folders with the pages that open Studio, and so with its token.
	launchers      func() []string
	offline        bool
	hosts, sockets []string
	servers        *sandbox.Servers
}

func readSandboxSettings(root plugin.Host) sandboxSettings {
	hosts := hostsSetting.Get(root)
	return sandboxSettings{
		level:     sync.OnceValue(func() sandbox.Level { return Sandbox(root) }),
		caches:    sync.OnceValue(func() caches { return findCaches(root.Shell("").Env) }),
		launchers: sync.OnceValue(findLaunchers),
		offline:   networkSetting.Get(root) == "closed" || len(hosts) > 0,
		hosts:     hosts, sockets: socketsSetting.Get(root), servers: plugin.Shared[sandbox.Servers](root.Bus()),
	}
}

func findLaunchers() []string {
	found, _ := filepath.Glob(filepath.Join(os.TempDir(), "archimedes-studio-*"))
	return found
}

// confines reports whether the agent's commands run in the sandbox now.
func (s policyState) confines() bool {
	return (s.planning || s.mode() != Full) && s.sandbox.level() != sandbox.None
}

// confine puts a command in the sandbox, but for what its call has been let out.
func (g *gate) confine(_ context.Context, line string, other *sandbox.Policy) (*sandbox.Policy, error) {
	now := g.rules()
	stored, _ := g.released.LoadAndDelete(line)
	released, _ := stored.(release)
	if released.outside || !now.confines() {
		return other, nil
	}
	policy := new(sandbox.Policy) // a worker makes the rules for its own files
	if g.host.Info().Remote == nil {
		policy = now.policyFor(line, g.places(now), &g.secrets)
	}
	policy.Outside = released.steps
	return policy, nil
}

// policyFor is sandboxPolicy for one line.
func (s policyState) policyFor(line string, where *places, known *secretFiles) *sandbox.Policy {
	read := script.Read(line)
	s.sandbox.caches().makeFor(read)
	policy := s.sandboxPolicy(where)
	policy.StopsGit = where.stopsGit
	if !readsNoFile(read) {
		s.redactIn(policy, line, where, known)
	}
	return policy
}

// release says how much of a command, once it is allowed, runs outside the sandbox.
type release struct {
	// outside is for all of it.
	outside bool
	steps   []string
}

// judgeConfined is judgeLine where the sandbox holds.
func (s policyState) judgeConfined(line string, where *places) ([]concern, release) {
	read := script.Read(line)
	all := s.judgeLine(line, where)
	asked := shell.AsksToLeave(line)
	if s.planning {
		if asked {
			return append(all, concern{reason: i18n.New(needsOutside)}), release{outside: true}
		}
		return slices.DeleteFunc(all, func(c concern) bool { return !where.harmsDespitePlan(c) }), release{}
	}

	all = s.ungranted(all, where)
	if s.releasesAll(read, where) {
		return all, release{outside: true}
	}
	steps, staying := s.takeApart(line, read, where)
	mustLeave := func(c *script.Command) bool { return leavingReason(c, where) != "" }
	if asked || slices.ContainsFunc(staying, mustLeave) {
		return append(all, leaving(s.held(read, where), asked)...), release{outside: true}
	}
	all = slices.DeleteFunc(all, func(c concern) bool { return c.unseen })
	return all, release{outside: slices.ContainsFunc(all, func(c concern) bool { return c.file != "" }), steps: steps}
}

// held has a concern, which may lack a reason, for each command that no grant lets out.
func (s policyState) held(read script.Script, where *places) (held []concern) {
	for _, c := range read.Commands {
		if !s.releases(c, where) {
			reason := i18n.New(leavingReason(c, where))
			held = append(held, concern{reason: reason, span: c.Span, scope: propose(c, where), leaves: true})
		}
	}
	return held
}

func (s policyState) releasesAll(read script.Script, where *places) bool {
	doesWork := func(c *script.Command) bool { return !where.isIncidental(c) }
	isHeld := func(c *script.Command) bool { return !s.releases(c, where) }
	return len(read.Gaps) == 0 && slices.ContainsFunc(read.Commands, doesWork) &&
		!slices.ContainsFunc(read.Commands, isHeld)
}

// takeApart returns the steps of a chain that grants let out, as they would if each were a call of its own, and the
// commands that stay in the sandbox.
func (s policyState) takeApart(line string, read script.Script, where *places) (out []string, in []*script.Command) {
	wanders := func(c *script.Command) bool { return c.Program == "cd" && !where.isIncidental(c) }
	// An earlier step could make the file a link to anywhere.
	redirects := func(c *script.Command) bool {
		return slices.ContainsFunc(c.Redirects, func(r script.Redirect) bool { return !isStream(r.Target.Text) })
	}
	if !slices.ContainsFunc(s.grants, func(grant scope) bool { return grant.leaves }) ||
		slices.ContainsFunc(read.Commands, wanders) {
		return nil, read.Commands
	}
	for _, step := range script.Steps(line) {
		part := script.Read(step.Text)
		if s.releasesAll(part, where) && !slices.ContainsFunc(part.Commands, redirects) {
			out = append(out, step.Text)
		} else {
			in = append(in, part.Commands...)
		}
	}
	if out == nil {
		return nil, read.Commands
	}
	return out, in
}

// leaving returns the concerns about letting a line out, from those of the commands that no grant lets out.
func leaving(held []concern, asked bool) []concern {
	if !asked {
		// A grant is for the commands that need it.
		needing := slices.DeleteFunc(slices.Clone(held), func(c concern) bool { return c.reason.Text == "" })
		if len(needing) > 0 {
			return needing
		}
	}
	if len(held) == 0 {
		return []concern{{reason: i18n.New(needsOutside)}}
	}
	for i := range held {
		if held[i].reason.Text == "" {
			held[i].reason = i18n.New(needsOutside)
		}
	}
	return held
}

// releases reports whether a grant lets a command out of the sandbox, as it is written.
func (s policyState) releases(c *script.Command, where *places) bool {
	if where.isIncidental(c) {
		return true
	}
	// Whatever has the program's name, or says what else it runs, would get out with it.
	dir, _ := path.Split(c.Name.Text)
	if len(c.Assigns) > 0 || c.Function != "" || c.Program == "git" && namesAProgram(c) {
		return false
	}
	return slices.ContainsFunc(s.grants, func(grant scope) bool {
		if !grant.leaves || grant.command == nil {
			return false
		}
		grantedDir, _ := path.Split(grant.command.Name.Text)
		return dir == grantedDir && grant.covers(concern{command: c}, where)
	})
}

func namesAProgram(git *script.Command) bool {
	return len(subcommand(git)) != len(git.Args) || slices.ContainsFunc(git.Args, func(arg script.Word) bool {
		name, _, _ := strings.Cut(arg.Text, "=")
		isShortFor := func(flag string) bool { return len(name) > 3 && strings.HasPrefix(flag, name) }
		return !arg.Known || slices.ContainsFunc([]string{"--exec", "--receive-pack", "--upload-pack"}, isShortFor)
	})
}

// isIncidental reports whether a command may share a line with one that is let out.
func (p *places) isIncidental(c *script.Command) bool {
	// Anywhere else, git could find a repository whose hooks a confined command has written.
	staysPut := c.Name.Text == "cd" && len(c.Assigns) == 0 && len(c.Args) == 1 && c.Args[0].Known &&
		c.Args[0].Text == p.workDir
	return staysPut || isFilter(c)
}

// isFilter reports whether a command only shortens what is piped to it.
func isFilter(c *script.Command) bool {
	return oneOf(c.Name.Text, "head tail cat") && len(c.Piped) > 0 && len(c.Assigns) == 0 &&
		len(script.ReadFlags(c.Args, "-n -c").Operands) == 0
}

// harmsDespitePlan reports whether a concern is about something that plan mode's sandbox does not stop.
func (p *places) harmsDespitePlan(c concern) bool {
	if c.command == nil || !isRemover(c.command.Program) {
		return c.reason.Text == killsPrograms
	}
	return slices.ContainsFunc(written(c.command), func(file script.Word) bool {
		return slices.ContainsFunc(p.of(c.command.Dir, file), func(path string) bool {
			return p.sandbox().Access(path) == sandbox.Write
		})
	})
}
