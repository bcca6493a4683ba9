package engine

import (
	"slices"
	"sync"

	"archimedes/internal/agent"
	"archimedes/internal/agent/resources"
	"archimedes/plugin"
)

// screenImports leaves out the imported files that the gate would keep from a read, since the model can write the file
// that imports them. Each is judged once, so that the system prompt stays as it is.
func (e *Engine) screenImports(parts *agent.Parts) resources.Screen {
	var verdicts sync.Map
	isWithheld := func(file resources.InstructionFile) bool {
		if file.ImportedBy == "" {
			return false
		}
		verdict, known := verdicts.Load(file.Path)
		if !known {
			withheld := plugin.Withheld.Ask(parts.Tasks.Context(), e.place.bus, e.place.name)
			if withheld == nil {
				return false // there is no gate, or not yet
			}
			verdict = withheld(file.Path)
			verdicts.Store(file.Path, verdict)
		}
		return verdict.(bool)
	}
	return func(files []resources.InstructionFile) []resources.InstructionFile {
		return slices.DeleteFunc(slices.Clone(files), isWithheld)
	}
}
