package rewind

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/plugins/rewind/track"
	"archimedes/internal/store/safefile"
	"archimedes/plugin"
	"archimedes/protocol"
)

// project is the root agent's files, and the copies of them.
type project struct {
	host               plugin.Host
	workDir, storeRoot string
	store              *snapshot.Store
}

func newProject(host plugin.Host) *project {
	info := host.Info()
	root := filepath.Join(info.AgentDir, "archimedes", "rewind", "v1")
	store := snapshot.NewStore(root, info.SessionID)
	store.BackupDir = safefile.BackupDir(info.AgentDir)
	return &project{host, safefile.RealPath(info.WorkDir), root, store}
}

// name is how records and people know the file at an absolute path.
func (p *project) name(path string) string {
	if inside, err := filepath.Rel(p.workDir, path); err == nil && filepath.IsLocal(inside) {
		path = inside
	}
	return filepath.ToSlash(path)
}

func (p *project) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.workDir, name)
}

func (p *project) repo() snapshot.Repo {
	return snapshot.NewRepo(snapshot.Top(p.workDir), p.host.Shell("").Env)
}

// tracked is the git work tree, or else the working directory.
func (p *project) tracked() track.Project {
	info, root := p.host.Info(), snapshot.Top(p.workDir)
	if root == "" {
		root = p.workDir
	}
	resolved := func(paths ...string) (found []string) {
		for _, path := range paths {
			if filepath.IsAbs(path) {
				found = append(found, safefile.RealPath(path))
			}
		}
		return found
	}
	own := resolved(p.storeRoot, info.SessionFile)
	if inside, err := filepath.Rel(safefile.RealPath(info.AgentDir), root); err != nil || !filepath.IsLocal(inside) {
		own = append(own, resolved(info.AgentDir)...)
	}
	return track.Project{
		Root: root, Repo: p.repo, Name: p.name, Own: own,
		Temp: resolved(p.host.Shell("").Env.Get("TMPDIR"), os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"),
	}
}

func (p *project) onDisk(name string) (side changes.Side) {
	side.State, side.Content = snapshot.Read(p.path(name))
	if !side.Known() {
		side.Missing = errors.New("no copy can be made: " + side.Why)
	}
	return side
}

// presentFiles gives a file by its name as the person sees it, with what they have not saved.
type presentFiles func(name string) changes.Side

// present waits for the editor, so it must not have mu, for which the agent's calls wait.
func (p *project) present(ctx context.Context) presentFiles {
	unsaved := plugin.BuffersOf(ctx, p.host.Bus()).Unsaved(ctx)
	return func(name string) changes.Side {
		side := p.onDisk(name)
		if content, found := unsaved.Of(p.path(name)); found && side.Kind == snapshot.File {
			return changes.Side{State: snapshot.FileWith(content, side.State), Content: content}
		}
		return side
	}
}

func (p *project) stored(state snapshot.State) changes.Side {
	content, err := p.store.Content(state)
	return changes.Side{State: state, Content: content, Missing: err}
}

func (p *project) warn(err error) { p.notify(protocol.SeverityWarning, err) }

// fail reports a command that did not do its work, which fails a script.
func (p *project) fail(err error) { p.notify(protocol.SeverityError, err) }

func (p *project) notify(severity protocol.Severity, err error) {
	if err != nil {
		text := err.Error()
		p.host.Notify(severity, strings.ToUpper(text[:1])+strings.TrimSuffix(text[1:], ".")+".")
	}
}
