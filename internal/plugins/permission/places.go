package permission

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/plugins/permission/rulefile"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// places tells where the paths of one call lead.
type places struct {
	env environ.Env
	// project is the root agent's directory or a child's copy of it, whichever one the child was given to work in.
	project, workDir, home string
	agentDir               string
	// unseen says that they are on another machine, so that a file is known by its name alone.
	unseen bool
	// onWorker says that they are unseen to the gate, which has asked only about the files that a line names.
	onWorker bool
	// temps looks only when a call may write something.
	temps func() []string
	// scripts are those that the user's hooks run.
	scripts []string
	// configuration looks only when a call writes something.
	configuration func() []string
	// values has all that the line assigns to each variable.
	values map[string][]script.Word
	// budget is the look-ups that are left. Past it, paths count as unknown.
	budget int
	// sandbox is nil unless the agent is confined. It looks only when it is called.
	sandbox func() *sandbox.Policy
	// credentials looks only when a call shows a file.
	credentials func() *sandbox.Policy
	// applied has the rules that have spared the call a question.
	applied []rulefile.Rule
}

func newPlaces(env environ.Env, agentDir, project, workDir string) *places {
	const lookUps = 20_000
	p := &places{
		env: env, project: safefile.RealPath(project), workDir: workDir, home: safefile.RealPath(env.Home()),
		values: map[string][]script.Word{}, budget: lookUps, agentDir: agentDir,
	}
	p.configuration = sync.OnceValue(p.findConfiguration)
	p.credentials = sync.OnceValue(p.findCredentials)
	p.temps = sync.OnceValue(p.findTemps)
	return p
}

func (p *places) findTemps() (dirs []string) {
	for _, dir := range []string{"/tmp", p.env.Get("TMPDIR"), p.env.Get("TEMP")} {
		if dir != "" {
			dirs = append(dirs, resolve(p.workDir, dir))
		}
	}
	return dirs
}

func (p *places) learn(read script.Script) {
	for _, command := range read.Commands {
		for _, assign := range command.Assigns {
			p.values[assign.Name] = append(p.values[assign.Name], assign.Value)
		}
	}
}

// of returns the real paths that a word may stand for in a directory, or nil if they are not known.
// An expansion after the start of a path is taken for a plain name.
func (p *places) of(dir, name script.Word) (paths []string) {
	for _, text := range p.expand(name, 0) {
		dirs := []string{"."}
		if !isRooted(text) {
			dirs = p.expand(dir, 0)
		}
		p.budget -= len(dirs)
		if dirs == nil || p.budget < 0 {
			return nil
		}
		for _, dir := range dirs {
			paths = append(paths, resolve(resolve(p.workDir, dir), text))
		}
	}
	return paths
}

// top returns the roots of the git work trees that hold a directory, or nil if they are not known.
func (p *places) top(dir script.Word, depth int) []string {
	tops := p.expand(dir, depth+1)
	for i, start := range tops {
		tops[i] = workTreeOf(resolve(p.workDir, start))
		if tops[i] == "" {
			return nil
		}
	}
	return tops
}

// workTreeOf returns the root of the git work tree that holds a directory, or "".
func workTreeOf(dir string) string {
	for !exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// expand replaces the tilde, variable or substitution with which a word starts. It returns nil if it cannot.
func (p *places) expand(word script.Word, depth int) (paths []string) {
	const maxDepth, longestPath = 8, 4096
	p.budget--
	if p.budget < 0 || depth > maxDepth || len(word.Text) > longestPath {
		return nil
	}
	if word.Text == "~" || strings.HasPrefix(word.Text, "~/") {
		return []string{p.home + word.Text[1:]}
	}
	if word.Known || word.Prefix != "" {
		if strings.HasPrefix(word.Text, "~") { // someone else's home
			return nil
		}
		return []string{word.Text}
	}
	name, rest, _ := strings.Cut(strings.TrimPrefix(word.Text, "${"), "}")
	source := ""
	if len(word.From) == 1 && strings.HasPrefix(word.Text, script.Hole) {
		source = word.From[0].Program
	}
	switch {
	case source == "mktemp":
		return []string{p.temps()[0] + "/new" + rest}
	case source == "pwd", name == "PWD":
		return []string{"." + rest}
	case source == "git" && slices.Equal(texts(word.From[0].Args), []string{"rev-parse", "--show-toplevel"}):
		for _, top := range p.top(word.From[0].Dir, depth) {
			paths = append(paths, top+rest)
		}
		return paths
	case p.values[name] == nil && name != "_" && p.env.Get(name) != "":
		return []string{p.env.Get(name) + rest}
	}
	for _, value := range p.values[name] {
		starts := p.expand(value, depth+1)
		if starts == nil {
			return nil
		}
		for _, start := range starts {
			paths = append(paths, start+rest)
		}
	}
	return paths
}

// resolve follows links as the system does: each one before the ".." that comes after it.
func resolve(dir, name string) string {
	if isStream(name) {
		return name
	}
	name = shell.NativePath(name)
	if isRooted(name) {
		volume := filepath.VolumeName(name)
		dir, name = cmp.Or(volume, filepath.VolumeName(dir))+string(filepath.Separator), name[len(volume):]
	}
	for element := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		if element == ".." {
			dir = safefile.RealPath(dir)
		}
		dir = filepath.Join(dir, element)
	}
	return safefile.RealPath(dir)
}

func isRooted(name string) bool { return filepath.IsAbs(name) || strings.HasPrefix(name, "/") }

// isStream reports whether writing to a name changes no file.
func isStream(name string) bool {
	number, numbered := strings.CutPrefix(name, "/dev/fd/")
	if !numbered {
		number, numbered = strings.CutPrefix(name, "/proc/self/fd/")
	}
	return oneOf(name, "/dev/null /dev/stdout /dev/stderr /dev/tty") ||
		numbered && strings.Trim(number, "0123456789") == ""
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// changing has the concerns about writing to the paths.
func (p *places) changing(paths []string, span script.Span) (concerns []concern) {
	for i := range paths {
		found := p.planted(paths[i:i+1], span)
		if found == nil {
			found = p.outside(paths[i:i+1], span)
		}
		concerns = append(concerns, found...)
	}
	return concerns
}

func (p *places) outside(paths []string, span script.Span) (concerns []concern) {
	for _, path := range paths {
		if isStream(path) || p.mayWrite(path) {
			continue
		}
		scope := script.Quote(p.short(path))
		if dir := filepath.Dir(path); !within(dir, p.home) && !within(dir, p.project) && dir != "/dev" {
			scope = script.Quote(p.short(dir)) + "/*"
		}
		reason := i18n.New("changes {path} outside the project", p.short(path))
		if within(p.project, path) { // as in plan mode
			reason = i18n.New("changes {path}", p.short(path))
		}
		concerns = append(concerns, concern{reason: reason, span: span, file: path, scope: "> " + scope})
	}
	return concerns
}

func (p *places) mayWrite(path string) bool {
	if p.sandbox != nil {
		return p.sandbox().Access(path) == sandbox.Write
	}
	// A home that lies in a temporary directory is still a home.
	inTemp := func(temp string) bool {
		return within(temp, path) && (within(p.home, temp) || !within(p.home, path))
	}
	return within(p.project, path) || slices.ContainsFunc(p.temps(), inTemp)
}

// short returns a path as a person would type it in the project.
func (p *places) short(path string) string {
	if relative, _ := filepath.Rel(p.project, path); within(p.project, path) {
		path = relative
		if strings.HasPrefix(path, "~") { // in a scope, that would be the home
			path = "./" + path
		}
	} else if relative, _ := filepath.Rel(p.home, path); within(p.home, path) {
		path = filepath.Join("~", relative)
	}
	return filepath.ToSlash(path)
}
