// Package edit has what the settings pages share. A page sends a value as it was and as it should be, so that a save
// can tell the person's changes from those made on disk meanwhile.
package edit

import (
	"fmt"
	"path/filepath"

	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/settings/secrets"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/calls"
)

// Files gives each page's methods the user's and the project's files.
type Files struct {
	home.Home
	Secrets secrets.Masker
	// Saved has the engines take up a write.
	Saved func()
	// ExtensionFailure says why the extension at a path does not run in some open chat, or is "".
	ExtensionFailure func(path string) string
}

// Scope says whose a file is.
type Scope string

// Only the user's and the project's files can be written.
const (
	User     Scope = "user"
	Project  Scope = "project"
	Package  Scope = "package"
	External Scope = "external"
)

// Dir returns the directory of a scope that can be written.
func (f Files) Dir(scope Scope) (string, error) {
	switch scope {
	case User:
		return f.AgentDir, nil
	case Project:
		return config.ProjectDir(f.WorkDir), nil
	}
	return "", fmt.Errorf("the scope must be user or project, not %q", scope)
}

// Trusted reports whether the project's files load.
func (f Files) Trusted() bool {
	settings, _ := config.Load(f.AgentDir, "")
	trust, _ := config.ProjectTrust(f.AgentDir, f.WorkDir, settings.DefaultProjectTrust) // a chat reports both
	return trust == config.Trusted
}

// TrustedProjects returns those that have a session, or an entry of their own in trust.json.
func (f Files) TrustedProjects() (dirs []string) {
	known, _ := config.TrustDecisions(f.AgentDir) // a chat reports it
	seen := map[string]bool{}
	consider := func(dir string) {
		f.WorkDir = dir
		if !seen[dir] && f.Trusted() {
			dirs = append(dirs, dir)
		}
		seen[dir] = true
	}
	for dir := range known {
		consider(dir)
	}
	for file := range f.Sessions.Recent("") {
		consider(file.Header.WorkDir)
	}
	return dirs
}

// Confine refuses a project's file that is a link to elsewhere, unless the project is trusted: a stranger's repository
// could have a page show or overwrite any of the user's files.
func (f Files) Confine(scope Scope, path string) error {
	if scope != Project {
		return nil
	}
	// The project's files may lie above the working directory.
	for _, top := range config.Ancestors(f.WorkDir) {
		if inside(top, path) {
			if inside(safefile.RealPath(top), safefile.RealPath(path)) {
				return nil
			}
			break
		}
	}
	if f.Trusted() {
		return nil
	}
	return fmt.Errorf("%s leads out of a project that is not trusted, so it is not opened", path)
}

func inside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Done passes a write's outcome on, after telling the engines of a success.
func (f Files) Done(err error) error {
	if err == nil {
		f.Saved()
	}
	return err
}

// Changed is the failure that a page may get past by overwriting.
func Changed(path string) error {
	return &calls.Error{Code: "changed", Message: path + " has changed on disk since it was opened"}
}

// Messages are for a page to list.
func Messages(problems ...error) (messages []string) {
	for _, problem := range problems {
		if problem != nil {
			messages = append(messages, problem.Error())
		}
	}
	return messages
}

// NewProblem returns the first problem that a file did not have before, so that an old one stops no other edit.
func NewProblem(before, after []error) error {
	had := map[string]bool{}
	for _, problem := range before {
		had[problem.Error()] = true
	}
	for _, problem := range after {
		if !had[problem.Error()] {
			return problem
		}
	}
	return nil
}
