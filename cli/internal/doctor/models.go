package doctor

import (
	"context"
	"fmt"
	"time"
)

const (
	updateModels = "archimedes models update"
	// staleDays is the age at which a catalogue is likely to lack models that people ask for.
	staleDays = 60
)

func (h Home) models(context.Context) []Finding {
	known := h.Models.Catalog()
	origin := "built in"
	if known.Downloaded() {
		origin = "downloaded"
	}
	days := max(0, int(time.Since(known.Release().Date).Hours()/24))
	age := fmt.Sprintf("%d days old", days)
	if days == 1 {
		age = "1 day old"
	}
	findings := []Finding{{Text: fmt.Sprintf("%s, %s, %s", known.Release(), origin, age)}}
	if days < staleDays {
		findings[0].Text += "\n" + updateModels + " refreshes it"
	} else {
		findings[0].Grade, findings[0].Fix = Lacking, updateModels
	}
	settings, _, _ := h.settings()
	provider, id := settings.DefaultProvider, settings.DefaultModel
	if _, found := h.Models.Find(provider, id); found && !h.Models.Listed(provider, id) {
		text := fmt.Sprintf("the default model, %s/%s, is not listed, so its limits and prices are guesses",
			provider, id)
		findings = append(findings, Finding{Lacking, text, updateModels + ", or choose another with /model"})
	}
	return append(findings, Faults(updateModels, known.Problem())...)
}
