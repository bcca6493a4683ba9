package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"archimedes/internal/agent/selection"
	providers "archimedes/internal/provider/models"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// models implements plugin.Models.
type models struct{ scope }

// pick resolves a plugin's pattern; "" is the agent's own model.
func (m models) pick(pattern string) (providers.Choice, error) {
	if pattern == "" {
		err := m.Models.Ready()
		return providers.Choice{Model: m.Models.Current().Model}, err
	}
	return selection.Usable(m.Registry, "", pattern)
}

// pickToUse tells the user if the model is not of the provider that the pattern names.
func (m models) pickToUse(pattern string) (providers.Choice, error) {
	picked, err := m.pick(pattern)
	if picked.Warning != "" && !picked.Unlisted {
		m.Events.Warn(picked.Warning)
	}
	return picked, err
}

func (m models) Complete(ctx context.Context, completion plugin.Completion) (*llm.Message, error) {
	ctx, cancel := m.Tasks.Bind(ctx)
	defer cancel()
	picked, err := m.pickToUse(completion.Model)
	if err != nil {
		return nil, err
	}
	req := m.Requests.Aside(picked.Model, cmp.Or(picked.Thinking, llm.LevelOff), completion)
	reply, err := m.Requests.Stream(ctx, req, func(llm.Delta) {})
	if reply.Usage.Tokens() > 0 && m.Tasks.Context().Err() == nil {
		m.Journal.Charge(m.owner.ID, reply)
	}
	return reply, err
}

func (m models) Spawn(child plugin.Child) (protocol.Conn, error) {
	picked, err := m.pickToUse(child.Model)
	if err != nil {
		return nil, err
	}
	child.Thinking = cmp.Or(picked.Thinking, child.Thinking, m.Models.Current().Wanted)
	return m.Agent.Spawn(child, picked.Model)
}

func (m models) ModelNames() (names []string) {
	for _, model := range m.Registry.Available() {
		names = append(names, model.String())
	}
	return names
}

// FindModel takes no model that is not listed, unless the agent itself has it.
func (m models) FindModel(pattern string) (string, error) {
	const listed = 40
	picked, err := m.pick(pattern)
	own := m.Models.Current().Model
	if err == nil && (!picked.Unlisted || own != nil && own.String() == picked.Model.String()) {
		return picked.Model.String(), nil
	}
	names := m.ModelNames()
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	if err == nil {
		err = fmt.Errorf("there is no model %q", pattern)
	}
	return "", fmt.Errorf("%w. The models are: %s", err, strings.Join(names, ", "))
}
