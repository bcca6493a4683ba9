// Package environ holds environment variables as a value, so that engines in one process can differ in theirs.
package environ

import (
	"errors"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is a list of NAME=value pairs, as os.Environ returns and exec.Cmd takes. Its methods never change it.
type Env []string

// Lookup returns a variable's value and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		if value, ok := valueOf(pair, name); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With returns a copy in which the variable has the value.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// Without returns a copy that lacks the variable.
func (e Env) Without(name string) Env {
	return slices.DeleteFunc(append(make(Env, 0, len(e)+1), e...), func(pair string) bool {
		_, ok := valueOf(pair, name)
		return ok
	})
}

// Home returns the user's home directory, or "".
func (e Env) Home() string { return e.Get(homeVariable()) }

// WithHome returns an environment whose Home is absolute: the account's, if it was not. Otherwise a project's .pi
// would pass for the user's, and be trusted.
func (e Env) WithHome() (Env, error) {
	if filepath.IsAbs(e.Home()) {
		return e, nil
	}
	account, err := user.Current()
	if err != nil || !filepath.IsAbs(account.HomeDir) {
		return nil, errors.New("there is no home directory: set " + homeVariable())
	}
	return e.With(homeVariable(), account.HomeDir), nil
}

func homeVariable() string {
	if runtime.GOOS == "windows" {
		return "USERPROFILE"
	}
	return "HOME"
}

// Abs resolves a path as a user typed it: a leading ~ is the home directory, and a relative path starts at base.
func (e Env) Abs(base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || rest[0] == '/' || rest[0] == filepath.Separator) {
		return filepath.Join(e.Home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Offline reports whether PI_OFFLINE forbids the downloads that nobody has to make, such as those of packages.
func (e Env) Offline() bool {
	return slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(e.Get("PI_OFFLINE")))
}

func valueOf(pair, name string) (string, bool) {
	key, value, _ := strings.Cut(pair, "=")
	return value, key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)
}
