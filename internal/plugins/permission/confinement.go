package permission

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// startupFiles are those in the home directory from which code runs later. They matter where that is the project.
const startupFiles = ".bashrc .bash_profile .bash_login .bash_aliases .bash_logout .profile " +
	".zshrc .zshenv .zprofile .zlogin .zlogout .gitconfig .ssh " +
	".config/git .config/fish .config/systemd .config/autostart .local/bin"

// confinement collects the rules of a sandbox. Of two for one path, the later counts.
type confinement struct {
	where *places
	sandbox.Policy
}

// sandboxPolicy returns what a command may do now.
func (s policyState) sandboxPolicy(where *places) *sandbox.Policy {
	c := &confinement{where: where}
	c.add(sandbox.Write, where.temps()...)
	c.add(sandbox.Write, "/var/tmp", "/dev/shm")
	// These are no temporary files, wherever they lie.
	c.add(sandbox.Read, where.home, cmp.Or(s.rootDir, where.project))
	c.Rules = append(c.Rules, s.sandbox.caches().open()...)
	c.showAgentDir()
	if s.planning {
		c.openProject(sandbox.Read)
	} else {
		c.openProject(sandbox.Write)
		c.openDatabases()
	}
	for name := range strings.FieldsSeq(startupFiles) {
		if file := filepath.Join(where.home, name); c.Access(file) == sandbox.Write {
			c.protect(file)
		}
	}
	c.hideCredentials()
	c.hideFromGit()
	c.add(sandbox.Hidden, s.sandbox.launchers()...)
	if !s.planning {
		c.openGranted(s.grants)
		c.Hosts = s.sandbox.hosts
		c.Sockets = append(c.Sockets, s.sandbox.servers.Sockets()...)
		for _, socket := range s.sandbox.sockets {
			c.Sockets = append(c.Sockets, resolve(where.project, where.env.Abs(where.project, socket)))
		}
	}
	c.applyPathRules(s.grants, s.saved.deny)
	c.joinWorkTree()
	c.GitConfigs = slices.DeleteFunc(c.GitConfigs, func(config string) bool {
		_, denied := firstCatch(s.saved.deny, use{written: config}, where)
		return denied || c.Access(filepath.Dir(config)) != sandbox.Write
	})
	c.Offline = s.planning || s.sandbox.offline
	c.Servers = s.sandbox.servers
	// Programs look users and hosts up through these.
	c.Sockets = append(c.Sockets, "/run/systemd/userdb", "/var/lib/sss/pipes")
	if !c.Offline {
		c.Sockets = append(c.Sockets, "/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon")
	}
	return &c.Policy
}

func (c *confinement) add(access sandbox.Access, paths ...string) {
	for _, path := range paths {
		c.Rules = append(c.Rules, sandbox.Rule{Path: safefile.RealPath(path), Access: access})
	}
}

// protect keeps a file as it is and, if it is a link, what that leads to.
func (c *confinement) protect(paths ...string) {
	for _, path := range paths {
		link := filepath.Join(safefile.RealPath(filepath.Dir(path)), filepath.Base(path))
		c.Rules = append(c.Rules, sandbox.Rule{Path: link, Access: sandbox.Read})
		if target := safefile.RealPath(path); target != link && !within(target, c.where.project) {
			c.add(sandbox.Read, target)
		}
	}
}

// openProject gives access to the whole of git's work tree and to its repository, but for the files from which git or
// the agent would take code to run.
func (c *confinement) openProject(access sandbox.Access) {
	project, top := c.where.project, c.workTree()
	c.add(access, top, project)
	if own, common := gitDirs(top); isRepository(common) && isDir(own) {
		c.openRepository(access, own, common)
	}
	for _, dir := range slices.Compact([]string{top, project}) {
		c.protect(filepath.Join(dir, ".pi"), filepath.Join(dir, ".mcp.json"))
		if dotGit := filepath.Join(dir, ".git"); !isDir(dotGit) {
			c.protect(dotGit)
		}
	}
	for _, file := range c.where.scripts {
		if c.Access(safefile.RealPath(filepath.Dir(file))) == sandbox.Write {
			c.protect(file)
		}
	}
	for _, place := range c.where.configuration() { // where links in those lead
		if c.Access(place) == sandbox.Write {
			c.add(sandbox.Read, place)
		}
	}
	holdsTemp := slices.ContainsFunc(c.where.temps(), func(temp string) bool { return within(top, temp) })
	if access == sandbox.Write && !within(top, c.where.home) && !holdsTemp {
		c.Sockets = append(c.Sockets, top)
	}
}

// workTree returns the root of the git work tree that holds the project, or else the project.
func (c *confinement) workTree() string {
	tops := c.where.top(script.Word{Text: c.where.project, Known: true}, 0)
	if tops == nil || within(tops[0], c.where.home) { // a home's repository of dotfiles is none
		return c.where.project
	}
	return tops[0]
}

// joinWorkTree drops the project's own rule where that of its work tree says the same. A rule makes a mount, out of
// which no file could be renamed.
func (c *confinement) joinWorkTree() {
	project := c.where.project
	if project != c.workTree() && c.Access(project) == c.Access(filepath.Dir(project)) {
		c.Rules = slices.DeleteFunc(c.Rules, func(rule sandbox.Rule) bool { return rule.Path == project })
	}
}

// openDatabases lets the sockets of local databases be reached, in their usual places.
func (c *confinement) openDatabases() {
	c.Sockets = append(c.Sockets, "/run/postgresql", "/run/mysqld", "/var/lib/mysql/mysql.sock", "/run/redis")
	names := []string{"mysql.sock", "redis.sock", "mongodb-27017.sock"}
	for port := 5432; port <= 5435; port++ {
		names = append(names, ".s.PGSQL."+strconv.Itoa(port))
	}
	for _, name := range names {
		// A command could give another socket in /tmp that name, but not the name that it was bound to.
		if path := "/tmp/" + name; exists(path) && sandbox.IsBound(path) {
			c.Sockets = append(c.Sockets, safefile.RealPath(path))
		}
	}
}

// showAgentDir shows its entries one by one, and hideCredentials hides the directory. A file of keys that is replaced
// while a command runs then stays hidden.
func (c *confinement) showAgentDir() {
	dir := safefile.RealPath(c.where.agentDir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !holdsKeys(name) {
			c.Rules = append(c.Rules, sandbox.Rule{Path: filepath.Join(dir, name), Access: sandbox.Read})
		}
	}
	c.add(sandbox.Read, filepath.Join(dir, "archimedes", "fleet")) // the model is told of subagents' transcripts
}

// holdsKeys knows the entries of the agent directory that may, and their copies. sudo's password passes through ours.
func holdsKeys(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	return oneOf(stem, "auth mcp-auth models mcp oauth archimedes")
}

func (c *confinement) hideCredentials() {
	c.add(sandbox.Hidden, c.where.agentDir)
	for _, name := range []string{"auth.json", "mcp-auth.json", "models.json", "mcp.json"} {
		c.add(sandbox.Hidden, filepath.Join(c.where.agentDir, name))
	}
	home := c.where.home
	c.add(sandbox.Hidden, filepath.Join(home, ".gnupg", "private-keys-v1.d"),
		filepath.Join(home, ".local/share/keyrings"))
	if c.where.unseen {
		c.add(sandbox.Hidden, filepath.Join(home, ".ssh"))
	}
	entries, _ := os.ReadDir(filepath.Join(home, ".ssh"))
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), ".")
		if !entry.IsDir() && filepath.Ext(entry.Name()) != ".pub" &&
			!oneOf(stem, "config known_hosts authorized_keys") {
			c.add(sandbox.Hidden, filepath.Join(home, ".ssh", entry.Name()))
		}
	}
}

// hideFromGit is for an agent directory in the work tree. A hidden file with a rule of its own is there and cannot be
// opened, at which `git add -A` gives up, so it is left out. One that git tracks stays, or it would count as deleted.
func (c *confinement) hideFromGit() {
	dir, top := safefile.RealPath(c.where.agentDir), c.workTree()
	if !within(top, dir) || !exists(filepath.Join(top, ".git")) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	tracked, err := git.In(top, c.where.env).Offline().Records(ctx, "ls-files", "-z", "--", dir)
	if err != nil {
		return
	}
	c.Rules = slices.DeleteFunc(c.Rules, func(rule sandbox.Rule) bool {
		return rule.Access == sandbox.Hidden && rule.Path != dir && within(dir, rule.Path)
	})
	for _, name := range tracked {
		if file := filepath.Join(top, name); c.Access(file) == sandbox.Hidden {
			c.Rules = append(c.Rules, sandbox.Rule{Path: file, Access: sandbox.Hidden})
		}
	}
}

// openGranted lets the files be written that the person has allowed.
func (c *confinement) openGranted(grants []scope) {
	for _, grant := range grants {
		if grant.files.Text == "" {
			continue
		}
		tree := strings.TrimSuffix(strings.TrimSuffix(grant.files.Text, "/*"), "/**")
		pattern := c.where.env.Abs(c.where.project, shell.NativePath(tree))
		matches, _ := filepath.Glob(pattern)
		// A rule makes a mount point, which could be neither replaced nor moved.
		isOpen := func(path string) bool { return c.Access(safefile.RealPath(path)) == sandbox.Write }
		c.add(sandbox.Write, slices.DeleteFunc(matches, isOpen)...)
	}
}
