package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"archimedes/internal/provider/models"
	"archimedes/internal/term"
	"archimedes/llm"
)

func (p *process) listModels(search []string) error {
	registry := p.Models()
	for _, problem := range registry.Problems() {
		p.warn(problem.Error())
	}
	available := slices.Clone(registry.Available())
	if len(available) == 0 {
		return models.ErrNoModel
	}
	words := strings.Fields(strings.ToLower(strings.Join(search, " ")))
	available = slices.DeleteFunc(available, func(model *llm.Model) bool {
		names := strings.ToLower(model.String() + " " + model.Name)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(names, word) })
	})
	if len(available) == 0 {
		return fmt.Errorf("no model with credentials matches %q", strings.Join(words, " "))
	}

	yes := map[bool]string{true: "yes", false: "no"}
	table := tabwriter.NewWriter(p.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "provider\tmodel\tcontext\tmax-out\tthinking\timages")
	for _, m := range available {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", term.Plain(m.Provider), term.Plain(m.ID),
			shortCount(m.ContextWindow), shortCount(m.MaxTokens), yes[m.Reasoning], yes[m.SeesImages()])
	}
	return table.Flush()
}

func shortCount(n int) string {
	scaled := func(unit float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/unit), ".0") }
	switch {
	case n >= 1e6:
		return scaled(1e6) + "M"
	case n >= 1e3:
		return scaled(1e3) + "K"
	}
	return strconv.Itoa(n)
}
