package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/environ"
)

// staleLock is the age at which a lock that nobody refreshes is given up for dead.
const staleLock = 10 * time.Second

// Installer changes the files of packages. It leaves the settings alone.
type Installer struct {
	Env environ.Env
	// NPMCommand is the npmCommand setting.
	NPMCommand []string
	// Output gets what npm prints. Without it nobody is watching, so nothing may ask for a passphrase.
	Output io.Writer
}

// ErrOffline is the error of whatever would need the network.
var ErrOffline = errors.New("--offline or PI_OFFLINE forbids a download")

// Install fetches a package, or moves it to the version that its source names.
func (in Installer) Install(ctx context.Context, p Package) error {
	if p.Kind == Local {
		if !exists(p.Dir) {
			return fmt.Errorf("%s does not exist; for a package from elsewhere, write npm:NAME or git:URL", p.Dir)
		}
		return nil
	}
	return in.download(ctx, p, func() error { return in.install(ctx, p) })
}

// InstallMissing is Install for a package that another process may be installing too.
func (in Installer) InstallMissing(ctx context.Context, p Package) error {
	return in.download(ctx, p, func() error {
		if p.Installed() {
			return nil
		}
		return in.install(ctx, p)
	})
}

func (in Installer) install(ctx context.Context, p Package) error {
	if exists(p.unfinished()) {
		if err := os.RemoveAll(p.Dir); err != nil {
			return err
		}
	}
	if !exists(p.Dir) {
		if err := writeIfAbsent(p.unfinished(), ""); err != nil {
			return err
		}
	}
	var err error
	if p.Kind == NPM {
		err = in.addWithNPM(ctx, p, p.spec())
	} else {
		err = in.checkOut(ctx, p)
	}
	if err == nil || !exists(p.Dir) {
		err = errors.Join(err, os.RemoveAll(p.unfinished()))
	}
	if err == nil && !p.Installed() {
		return fmt.Errorf("the installation left no such version at %s", p.Dir)
	}
	return err
}

// unfinished is a file that exists while a first installation is under way, and after one that was cut short.
func (p Package) unfinished() string {
	return filepath.Join(p.root, ".installing-"+url.QueryEscape(p.Name))
}

// Installed reports whether all of the package is there, in a version that its source allows.
func (p Package) Installed() bool {
	switch {
	case p.Kind == Local:
		return exists(p.Dir)
	case exists(p.unfinished()):
		return false
	case p.Kind == Git:
		return exists(p.Dir)
	}
	return exists(filepath.Join(p.Dir, "package.json")) &&
		(p.Version == "" || satisfies(p.installedVersion(), p.Version))
}

// Change is a package's version or commit before and after an update. From is "" if it was not installed.
type Change struct{ From, To string }

// Update moves a package to the latest that its source allows.
func (in Installer) Update(ctx context.Context, p Package) (change Change, err error) {
	if p.Kind == Local {
		return change, nil
	}
	err = in.download(ctx, p, func() error {
		change.From = in.revision(ctx, p)
		defer func() { change.To = in.revision(ctx, p) }()
		if p.Kind == Git || !p.Installed() {
			return in.install(ctx, p)
		}
		return in.updateWithNPM(ctx, p)
	})
	return change, err
}

func (in Installer) revision(ctx context.Context, p Package) string {
	if p.Kind == NPM {
		return p.installedVersion()
	}
	commit := in.head(ctx, p)
	return commit[:min(len(commit), 7)]
}

// Remove deletes what Install fetched. A local package stays where it is.
func (in Installer) Remove(ctx context.Context, p Package) error {
	if p.Kind == Local || !exists(p.root) {
		return nil
	}
	return p.locked(ctx, func() error {
		if p.Kind == NPM {
			return errors.Join(in.removeWithNPM(ctx, p), os.RemoveAll(p.unfinished()))
		}
		return errors.Join(p.removeClone(), os.RemoveAll(p.unfinished()))
	})
}

func (in Installer) download(ctx context.Context, p Package, work func() error) error {
	if in.Env.Offline() {
		return ErrOffline
	}
	mode := fs.FileMode(0o777)
	if p.Scope == Temporary {
		mode = 0o700
	}
	if err := os.MkdirAll(p.root, mode); err != nil {
		return err
	}
	return p.locked(ctx, func() error {
		if p.Kind == NPM || p.Scope != Temporary {
			if err := writeIfAbsent(filepath.Join(p.root, ".gitignore"), "*\n!.gitignore\n"); err != nil {
				return err
			}
		}
		return work()
	})
}

// locked keeps the agents that start together from running npm in one directory at once.
func (p Package) locked(ctx context.Context, work func() error) error {
	unlock, err := safefile.Lock(ctx, p.root, staleLock)
	for errors.Is(err, safefile.ErrLocked) {
		unlock, err = safefile.Lock(ctx, p.root, staleLock)
	}
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

func writeIfAbsent(path, text string) error {
	if exists(path) {
		return nil
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
