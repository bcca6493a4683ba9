package cli

import (
	"github.com/spf13/cobra"

	"archimedes/llm"
)

// offerCompletions tells shells the values that flags take.
func offerCompletions(root *cobra.Command, p *process) {
	offer := func(flag string, values func() []string) {
		complete := func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return values(), cobra.ShellCompDirectiveNoFileComp
		}
		_ = root.RegisterFlagCompletionFunc(flag, complete)
	}
	offer("mode", func() []string { return []string{"text", "json", "rpc"} })
	offer("tui-mode", func() []string { return []string{"fullscreen", "regular"} })
	offer("permission", func() []string { return []string{"ask", "edits", "full", "plan"} })
	offer("tools", func() []string { return []string{"read", "bash", "edit", "write", "grep", "find", "ls"} })
	offer("thinking", func() (levels []string) {
		for _, level := range llm.Levels() {
			levels = append(levels, string(level))
		}
		return levels
	})
	offer("provider", func() (ids []string) {
		for _, provider := range p.Models().Providers() {
			ids = append(ids, provider.ID)
		}
		return ids
	})
	offer("model", func() (names []string) {
		for _, model := range p.Models().Available() {
			names = append(names, model.String())
		}
		return names
	})
}
