// Package worker runs an agent's tools on another machine. It reaches that through ssh, Docker, Kubernetes or any
// command, sends the project there, and takes the work back as a branch. All that comes back is data.
package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
)

const (
	defaultMaxRunning = 8
	// maxDialling stays below the ten unfinished sign-ins past which sshd starts to drop connections.
	maxDialling = 4
)

// Config is one entry of the setting. It has one of the first four members.
type Config struct {
	SSH        string      `json:"ssh"`
	Docker     *Docker     `json:"docker"`
	Kubernetes *Kubernetes `json:"kubernetes"`
	Command    []string    `json:"command"`

	// Args are more arguments for ssh, docker run or kubectl.
	Args       []string `json:"args"`
	MaxRunning int      `json:"maxRunning"`
	// Setup is a script that runs in the project before each task.
	Setup string `json:"setup"`
}

// Docker runs each task in a container.
type Docker struct {
	Image string `json:"image"`
}

// Program is the one that is running here.
type Program struct {
	Version string
	// Path returns its file. It is nil in a program that has no worker command.
	Path func() (string, error)
}

// Local is what the programs that reach a worker start from.
type Local struct {
	Program
	// Env has no provider's key. kubectl, whose environment does not travel, may need those of a cloud: it gets EnvWithKeys.
	Env, EnvWithKeys environ.Env
}

// Beside returns that of an environment which may hold secrets.
func (p Program) Beside(env environ.Env, secrets *secret.Set) Local {
	holdsSecret := func(pair string) bool { return secrets.Mask(pair) != pair }
	return Local{Program: p, Env: slices.DeleteFunc(slices.Clone(env), holdsSecret), EnvWithKeys: env}
}

// Worker is a place for tasks. It is safe for concurrent use.
type Worker struct {
	Name string
	Config

	local    func() Local
	dialling chan struct{}
	// copying is held while the program is copied there.
	copying sync.Mutex
}

// Load reads the setting. A worker that it cannot use is reported and left out.
func Load(entries map[string]jsonx.Value, local func() Local) (workers []*Worker, problems []error) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		w := &Worker{Name: name, local: local, dialling: make(chan struct{}, maxDialling)}
		if err := w.read(entries[name]); err != nil {
			problems = append(problems, fmt.Errorf("settings.json: the worker %q %w; it is left out", name, err))
		} else {
			workers = append(workers, w)
		}
	}
	return workers, problems
}

func (c *Config) read(entry jsonx.Value) error {
	c.MaxRunning = defaultMaxRunning
	err := json.Unmarshal(entry, c, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok && misfit.JSONPointer != "" {
		if errors.Is(err, json.ErrUnknownName) {
			return fmt.Errorf("has the unknown member %s", misfit.JSONPointer[1:])
		}
		return fmt.Errorf("has the wrong type of value for %s", misfit.JSONPointer[1:])
	}
	ways := slices.DeleteFunc([]bool{c.SSH != "", c.Docker != nil, c.Kubernetes != nil, len(c.Command) > 0},
		func(given bool) bool { return !given })
	switch {
	case err != nil || len(ways) != 1:
		return errors.New("must be an object with one of ssh, docker, kubernetes and command")
	case c.MaxRunning < 1:
		return errors.New("needs a maxRunning of 1 or more")
	case c.Docker != nil && c.Docker.Image == "", c.Kubernetes != nil && c.Kubernetes.Image == "":
		return errors.New("needs an image")
	case c.Kubernetes != nil && c.Kubernetes.DeadlineSeconds < 0:
		return errors.New("needs a deadlineSeconds of 1 or more")
	}
	return nil
}

// connect starts a worker for a task.
func (w *Worker) connect(ctx context.Context, task string) (*link, error) {
	local := w.local()
	switch {
	case w.SSH != "":
		return w.connectSSH(ctx, local)
	case w.Kubernetes != nil:
		return w.jobOf(task).connect(ctx)
	case w.Docker != nil:
		return dial(ctx, local.Version, local.Env, w.dockerRun())
	}
	return dial(ctx, local.Version, local.Env, w.Command)
}

// dockerRun keeps the project and the build caches in a volume. One at /var/tmp takes over that folder's mode, so the
// image's user can write to it, whoever that is.
func (w *Worker) dockerRun() []string {
	return slices.Concat([]string{
		"docker", "run", "--rm", "--interactive", "--init", "--volume", "archimedes-worker:/var/tmp",
		"--env", "XDG_CACHE_HOME=/var/tmp", "--entrypoint", "archimedes",
	}, w.Args, []string{"--", w.Docker.Image, "worker"})
}

// Check says how a worker stands, and changes nothing there.
func (w *Worker) Check(ctx context.Context) (string, error) {
	var l *link
	var err error
	switch {
	case w.Kubernetes != nil:
		return "the cluster accepts its Job; no pod was started", w.jobOf("check").apply(ctx, "--dry-run=server")
	case w.SSH != "":
		l, err = w.dialSSH(ctx, w.local())
		if w.canCopy(err) {
			return "reached; Archimedes is copied there with the first task", nil
		}
	default:
		l, err = w.connect(ctx, "")
	}
	if err != nil {
		return "", err
	}
	defer l.close()
	machine, err := l.describe(ctx)
	confined := "with a sandbox"
	if machine.Sandbox == sandbox.None {
		confined = "without a sandbox"
	}
	return fmt.Sprintf("ready on %s/%s, %s", machine.OS, machine.Arch, confined), err
}
