package cli

import (
	"context"
	"fmt"
	"os"

	"archimedes/internal/agent/workspace"
	"archimedes/internal/bridge/extensions"
)

// mode is Pi's word for the front end that the flags ask for.
func (l launcher) mode() string {
	switch {
	case l.interactive():
		return "tui"
	case l.flags.mode == "text":
		return "print"
	}
	return l.flags.mode
}

func (l launcher) newExtensions(mode string) *extensions.Host {
	opts := extensions.Options{Mode: mode, Flags: l.foreignFlags, Stderr: l.stderr}
	opts.Binary, _ = os.Executable() // without it, the one on PATH will do
	if mode == "tui" {
		opts.Stderr = nil
	}
	return extensions.New(opts)
}

// preloadExtensions loads the extensions ahead of the agent, if the command line makes no sense without them. It
// returns the messages, with any that seemed to be the value of a flag.
func (l launcher) preloadExtensions(ctx context.Context, messages []string) ([]string, error) {
	if len(l.foreignFlags) == 0 && !l.flags.listModels && l.knowsModel() {
		return messages, nil
	}
	// The agent reports the problems of the workspace.
	w, _ := workspace.Load(workspace.Spec{
		Env: l.Env, AgentDir: l.AgentDir(), Dir: l.WorkDir, Trust: l.flags.trust(), Resources: l.resourceOptions(),
	})
	declared, err := l.extensions.Preload(ctx, w, l.Models(), l.warn)
	if err != nil {
		l.warn(err.Error())
	}
	var freed []string
	for _, flag := range l.foreignFlags {
		switch kind := declared[flag.Name]; {
		case kind == "":
			return nil, fmt.Errorf("unknown flag: --%s; see archimedes --help", flag.Name)
		case kind == "string" && flag.Value == nil:
			return nil, fmt.Errorf("flag needs an argument: --%s", flag.Name)
		case kind == "boolean" && flag.Apart:
			freed = append(freed, *flag.Value)
		}
	}
	return append(freed, messages...), nil
}

func (l launcher) knowsModel() bool {
	if l.flags.model == "" || l.flags.apiKey != "" {
		return true
	}
	picked, err := l.pickModel()
	return err == nil && picked.Warning == ""
}
