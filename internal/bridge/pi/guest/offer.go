package guest

import (
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/toolbox"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// Offer is what the plugins add to Pi.
type Offer struct {
	Tools        []OfferedTool           `json:"tools"`
	Variants     []OfferedVariant        `json:"variants"`
	Commands     []protocol.SlashCommand `json:"commands"`
	Instructions []string                `json:"instructions"`
	// Skills and Prompts are the files of Claude Code's that we would load.
	Skills  []string `json:"skills"`
	Prompts []string `json:"prompts"`
	// WithheldKeys are the variables that the model's commands must not get.
	WithheldKeys []string `json:"withheldKeys"`
	// Guarded says that some plugin vets calls.
	Guarded bool `json:"guarded"`
	// Hooks are the names of Pi's events that are wanted besides those that always are.
	Hooks []string `json:"hooks"`
}

// OfferedTool is a plugin's tool, which Pi declares and the guest runs.
type OfferedTool struct {
	llm.Tool
	Guidance string `json:"guidance"`
	Mutates  bool   `json:"mutates"`
}

// OfferedVariant is a tool.Variant of one of Pi's own tools.
type OfferedVariant struct {
	Tool        string `json:"tool"`
	Parameter   string `json:"parameter"`
	Description string `json:"description"`
}

// Offer waits for what the plugins are still loading.
func (g *Guest) Offer() (offer Offer) {
	load := g.Current()
	for _, t := range load.Tools.Active() {
		if toolbox.Index(load.Tools.Builtin, t.Name) < 0 {
			offer.Tools = append(offer.Tools, OfferedTool{t.Tool, t.Guidance, t.Effect == tool.Mutates})
		}
	}
	if load.Hooks.Has(plugin.Brief.Name) { // with plugins that only draw, Pi's prompt stays as it is
		offer.Instructions = []string{resources.Conduct}
	}
	for _, added := range load.Tools.Additions() {
		for _, v := range added.Variants {
			offer.Variants = append(offer.Variants, OfferedVariant{v.Tool, v.Parameter, v.Description})
		}
		if added.Instructions != "" {
			offer.Instructions = append(offer.Instructions, added.Instructions)
		}
	}
	offer.addResources(load.Workspace.Resources())
	offer.Commands = load.Plugins.Commands()
	offer.WithheldKeys = load.Tools.Shell.WithheldKeys()
	offer.Guarded = load.Hooks.Has(plugin.BeforeCall.Name) || load.Hooks.Has(plugin.RewriteCall.Name)
	offer.Hooks = g.heard()
	return offer
}

// addResources adds those that Pi does not find by itself.
func (o *Offer) addResources(set *resources.Set) {
	for _, file := range set.Instructions {
		if !file.KnownToPi {
			o.Instructions = append(o.Instructions, file.String())
		}
	}
	for _, skill := range set.Skills {
		if resources.IsClaudes(skill.Source) {
			o.Skills = append(o.Skills, skill.Source.Path)
		}
	}
	for _, template := range set.Templates {
		if resources.IsClaudes(template.Source) {
			o.Prompts = append(o.Prompts, template.Source.Path)
		}
	}
}
