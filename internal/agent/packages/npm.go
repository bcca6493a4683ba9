package packages

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
)

// rollbackTime is how long an interrupted npm has to put its directory back in order.
const rollbackTime = 2 * time.Second

// manager is how npm, or a program like it, is told to leave out peer dependencies: the host supplies Pi's own.
type manager struct {
	// prefix is the flag that names the project.
	prefix                string
	add, remove, forClone []string
}

func managerOf(command []string) manager {
	name := "npm"
	for i, word := range command { // it may be wrapped, as in mise exec -- pnpm
		word = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(filepath.Base(word)), ".cmd"), ".exe")
		if i == 0 || word == "npm" || word == "pnpm" || word == "bun" {
			name = word
		}
	}
	npm := []string{"--legacy-peer-deps", "--no-audit", "--no-fund"}
	switch name {
	case "npm":
		return manager{prefix: "--prefix", add: npm, remove: npm, forClone: slices.Concat([]string{"--omit=dev"}, npm)}
	case "bun":
		return manager{prefix: "--cwd", add: []string{"--omit=peer"}, forClone: []string{"--omit=dev", "--omit=peer"}}
	case "pnpm":
		pnpm := []string{
			"--config.auto-install-peers=false", "--config.strict-peer-dependencies=false",
			"--config.strict-dep-builds=false",
		}
		return manager{prefix: "--prefix", add: pnpm, forClone: slices.Concat([]string{"--prod"}, pnpm)}
	}
	return manager{prefix: "--prefix", add: npm, remove: npm}
}

func (s Source) spec() string { return strings.TrimSuffix(s.Name+"@"+s.Version, "@") }

// manifest is a package.json. One that cannot be read is empty.
type manifest struct {
	Version      string            `json:"version"`
	Dependencies map[string]string `json:"dependencies"`
}

func (p Package) manifest() (m manifest) {
	_ = config.ReadJSON(filepath.Join(p.Dir, "package.json"), &m)
	return m
}

func (p Package) installedVersion() string { return p.manifest().Version }

func (in Installer) addWithNPM(ctx context.Context, p Package, spec string) error {
	const project = "{\n  \"name\": \"pi-extensions\",\n  \"private\": true\n}"
	if err := writeIfAbsent(filepath.Join(p.root, "package.json"), project); err != nil {
		return err
	}
	// Through a link, npm would write wrong paths to its lock file.
	m, root := managerOf(in.NPMCommand), safefile.RealPath(p.root)
	return in.npm(ctx, root, in.Output, append([]string{"install", spec, m.prefix, root}, m.add...))
}

func (in Installer) removeWithNPM(ctx context.Context, p Package) error {
	m, root := managerOf(in.NPMCommand), safefile.RealPath(p.root)
	return in.npm(ctx, root, in.Output, append([]string{"uninstall", p.Name, m.prefix, root}, m.remove...))
}

// updateWithNPM never goes back to an earlier version, as from a prerelease.
func (in Installer) updateWithNPM(ctx context.Context, p Package) error {
	if isExact(p.Version) {
		return nil
	}
	// A bare name would stay within the range that npm has saved.
	spec := p.Name + "@" + cmp.Or(p.Version, "latest")
	if latest := in.latest(ctx, p.root, spec); latest != "" && compareVersions(latest, p.installedVersion()) <= 0 {
		return nil
	}
	return in.addWithNPM(ctx, p, spec)
}

// latest is "" if npm cannot say. Installing then shows why.
func (in Installer) latest(ctx context.Context, dir, spec string) string {
	var out bytes.Buffer
	in.Output = nil
	if in.npm(ctx, dir, &out, []string{"view", spec, "version", "--json"}) != nil {
		return ""
	}
	versions := []string{""}
	if jsonx.Unmarshal(out.Bytes(), &versions[0]) != nil && jsonx.Unmarshal(out.Bytes(), &versions) != nil {
		return ""
	}
	return slices.MaxFunc(append(versions, ""), compareVersions)
}

// npm runs the user's command. Its error ends with npm's complaint, unless that has been shown.
func (in Installer) npm(ctx context.Context, dir string, stdout io.Writer, args []string) error {
	command := in.NPMCommand
	if len(command) == 0 {
		command = []string{"npm"}
	}
	program := in.Env.Abs("", command[0])
	if !filepath.IsAbs(program) {
		program = in.Env.Program(command[0])
	}
	if program == "" {
		return fmt.Errorf("%s is not installed, or not on PATH", command[0])
	}
	var complaint strings.Builder
	cmd := shell.Exec(ctx, program, slices.Concat(command[1:], args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, git.CleanEnv(in.environment()), rollbackTime
	cmd.Stdout, cmd.Stderr = stdout, cmp.Or(in.Output, io.Writer(&complaint))
	if runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w%s", command[0], args[0], cmp.Or(ctx.Err(), err), gist(complaint.String()))
	}
	return nil
}

// gist returns the first lines of npm's complaint, each after a line break. The later ones are advice.
func gist(complaint string) (lines string) {
	const most = 3
	if at := strings.Index(complaint, "npm error"); at >= 0 {
		complaint = complaint[at:]
	}
	for line := range strings.Lines(complaint) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "npm error"))
		if line != "" && strings.Count(lines, "\n") < most {
			lines += fmt.Sprintf("\n%.300s", line)
		}
	}
	return lines
}
