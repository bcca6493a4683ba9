package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/agent/toolbox"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
)

// reportProblems warns of all that the root agent could not load.
func reportProblems(load *Load, opts Options) {
	var problems []error
	if load.Problems.Registry != nil {
		problems = append(problems, load.Problems.Registry()...)
	}
	problems = append(problems, load.Problems.Workspace...)
	if load.Workspace.NeedsTrust && !opts.AsksTrust {
		problems = append(problems, fmt.Errorf(
			"the settings, skills and prompts of %s are not loaded: pass --approve if you trust the project",
			load.Workspace.Dir))
	}
	if s := load.Journal.Session; s.Damaged() > 0 {
		problems = append(problems,
			fmt.Errorf("%s: %d unreadable line(s) skipped", cmp.Or(s.Path(), "the session"), s.Damaged()))
	}
	if things := needsPi(load); len(things) > 0 {
		problems = append(problems, things)
	}
	warnOf(load, append(problems, load.Problems.Plugins...))
}

// reportChoices warns of the models and tools that were asked for in vain. A plugin may add those as it starts.
func reportChoices(load *Load) {
	warnOf(load, slices.Concat(load.Problems.Models, load.Tools.Problems()))
}

func warnOf(load *Load, problems []error) {
	for _, problem := range problems {
		// What only Pi can do is no fault to mend, so it is said once and for all.
		_, ours := errors.AsType[onlyInPi](problem)
		_, theirs := errors.AsType[models.OnlyInPiError](problem)
		if !ours && !theirs || config.FirstTime(load.Workspace.AgentDir, problem.Error()) {
			load.Events.Warn(problem.Error())
		}
	}
}

// onlyInPi names things that the user's settings ask for and that only Pi has.
type onlyInPi []string

func (things onlyInPi) Error() string {
	return fmt.Sprintf("not loaded here, but working inside Pi: %s", strings.Join(things, ", "))
}

func needsPi(load *Load) (things onlyInPi) {
	settings := load.Workspace.Settings()
	for _, name := range toolbox.PiOnly() {
		if slices.ContainsFunc(settings.Layers, func(layer config.Layer) bool {
			return slices.Contains(layer.DefaultTools, name) || slices.Contains(layer.DefaultTools, "+"+name)
		}) {
			things = append(things, "the "+name+" tool")
		}
	}
	if settings.CacheWarming != "" && settings.CacheWarming != "off" {
		things = append(things, "cache warming")
	}
	return things
}
