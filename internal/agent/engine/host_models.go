package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"archimedes/internal/provider/models"
	"archimedes/llm"
	"archimedes/plugin"
)

// pick resolves a plugin's pattern; "" is the agent's own model.
func (h *host) pick(pattern string) (models.Choice, error) {
	e := h.engine
	if pattern == "" {
		err := e.readyToAsk()
		return models.Choice{Model: e.now().model}, err
	}
	return e.usableModel("", pattern)
}

// pickToUse tells the user if the model is not of the provider that the pattern names.
func (h *host) pickToUse(pattern string) (models.Choice, error) {
	picked, err := h.pick(pattern)
	if picked.Warning != "" && !picked.Unlisted {
		h.engine.warn(picked.Warning)
	}
	return picked, err
}

func (h *host) Complete(ctx context.Context, completion plugin.Completion) (*llm.Message, error) {
	ctx, cancel := h.bound(ctx)
	defer cancel()
	picked, err := h.pickToUse(completion.Model)
	if err != nil {
		return nil, err
	}
	e := h.engine
	req := e.sideRequest(e.now(), picked.Model, cmp.Or(picked.Thinking, llm.LevelOff), completion)
	reply, err := e.stream(ctx, req, func(llm.Delta) {})
	if reply.Usage.Tokens() > 0 && h.stay.ctx.Err() == nil {
		e.charge(h.plugin.ID, reply)
	}
	return reply, err
}

func (h *host) ModelNames() (names []string) {
	for _, model := range h.engine.services.Models.Available() {
		names = append(names, model.String())
	}
	return names
}

// FindModel takes no model that is not listed, unless the agent itself has it.
func (h *host) FindModel(pattern string) (string, error) {
	const listed = 40
	picked, err := h.pick(pattern)
	if own := h.engine.now().model; err == nil && (!picked.Unlisted || own != nil && own.String() == picked.Model.String()) {
		return picked.Model.String(), nil
	}
	names := h.ModelNames()
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	if err == nil {
		err = fmt.Errorf("there is no model %q", pattern)
	}
	return "", fmt.Errorf("%w. The models are: %s", err, strings.Join(names, ", "))
}
