package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
)

// onlyInPi names things that the user's settings ask for and that only Pi has.
type onlyInPi []string

func (things onlyInPi) Error() string {
	return fmt.Sprintf("not loaded here, but working inside Pi: %s", strings.Join(things, ", "))
}

func needsPi(settings *config.Settings, found *resources.Set) []error {
	var things onlyInPi
	for _, extension := range found.Extensions {
		things = append(things, "the extension "+extension)
	}
	for _, name := range piOnlyTools() {
		if slices.ContainsFunc(settings.Layers, func(layer config.Layer) bool {
			return slices.Contains(layer.DefaultTools, name) || slices.Contains(layer.DefaultTools, "+"+name)
		}) {
			things = append(things, "the "+name+" tool")
		}
	}
	if settings.CacheWarming != "" && settings.CacheWarming != "off" {
		things = append(things, "cache warming")
	}
	if len(things) == 0 {
		return nil
	}
	return []error{things}
}

// report warns of problems. What only Pi can do is no fault to mend, so it is said once and for all.
func (e *Engine) report(problems []error) {
	for _, problem := range problems {
		_, ours := errors.AsType[onlyInPi](problem)
		_, theirs := errors.AsType[models.OnlyInPiError](problem)
		if !ours && !theirs || config.FirstTime(e.services.AgentDir, problem.Error()) {
			e.warn(problem.Error())
		}
	}
}
