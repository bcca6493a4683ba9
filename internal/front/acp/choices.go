package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	modeOption     = "mode"
	modelOption    = "model"
	thinkingOption = "thinking"
)

// choices are what the editor lets the person pick.
type choices struct {
	// offered is nil while no plugin has modes.
	offered     *plugin.Modes
	mode, model string
	level       llm.Level
	models      []*llm.Model
	levels      []llm.Level
}

func (ch choices) modes() *sdk.SessionModeState {
	if ch.offered == nil {
		return nil
	}
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(ch.mode)}
	for _, mode := range ch.offered.Choices {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{
			Id: sdk.SessionModeId(mode.ID), Name: mode.Name, Description: &mode.Description,
		})
	}
	return state
}

// options has the mode too, since an editor that knows options ignores modes.
func (ch choices) options() (options []sdk.SessionConfigOption) {
	add := func(id, name string, category sdk.SessionConfigOptionCategory, current string,
		values sdk.SessionConfigSelectOptionsUngrouped,
	) {
		if len(values) == 0 {
			return
		}
		option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(current),
			sdk.SessionConfigSelectOptions{Ungrouped: &values})
		option.Select.Id, option.Select.Name, option.Select.Category = sdk.SessionConfigId(id), name, &category
		options = append(options, option)
	}
	var modes, models, levels sdk.SessionConfigSelectOptionsUngrouped
	for _, mode := range cmp.Or(ch.modes(), new(sdk.SessionModeState)).AvailableModes {
		modes = append(modes, sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(mode.Id), Name: mode.Name, Description: mode.Description,
		})
	}
	for _, model := range ch.models {
		name := fmt.Sprintf("%s (%s)", cmp.Or(model.Name, model.ID), model.Provider)
		models = append(models, sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(model.String()), Name: name,
		})
	}
	for _, level := range ch.levels {
		levels = append(levels, sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(level), Name: string(level),
		})
	}
	add(modeOption, "Mode", sdk.SessionConfigOptionCategoryMode, ch.mode, modes)
	add(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, ch.model, models)
	if len(levels) > 1 {
		add(thinkingOption, "Thinking", sdk.SessionConfigOptionCategoryThoughtLevel, string(ch.level), levels)
	}
	return options
}

// choices needs mu.
func (c *chat) choices() choices {
	state := c.status.State
	now := choices{mode: c.mode, level: state.ThinkingLevel, models: c.models}
	now.offered = c.engine.Plugins.Find(c.modesOf).Capabilities.Modes
	if state.Model != nil {
		now.model = state.Model.String()
		now.levels = state.Model.Levels()
		if !slices.ContainsFunc(now.models, func(m *llm.Model) bool { return m.String() == now.model }) {
			now.models = append(slices.Clip(now.models), state.Model)
		}
	}
	return now
}

func (c *chat) currentChoices() (now choices) {
	c.locked(func() { now = c.choices() })
	return now
}

// readChoices also asks which models have credentials by now.
func (c *chat) readChoices(ctx context.Context) (choices, error) {
	available, err := client.Call(ctx, c.client, &protocol.GetAvailableModels{})
	if err != nil {
		return choices{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.models = available.Models
	return c.choices(), nil
}

func (c *chat) followMode(mode string) {
	before := c.mode
	c.mode = mode
	if before != "" && before != mode {
		c.feed.send(sdk.SessionUpdate{
			CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(mode)},
		})
		c.feed.send(sdk.SessionUpdate{
			ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: c.choices().options()},
		})
	}
}

func (a *agent) SetSessionMode(
	ctx context.Context, request sdk.SetSessionModeRequest,
) (sdk.SetSessionModeResponse, error) {
	_, err := a.choose(ctx, request.SessionId, modeOption, string(request.ModeId))
	return sdk.SetSessionModeResponse{}, a.reported(err)
}

func (a *agent) SetSessionConfigOption(
	ctx context.Context, request sdk.SetSessionConfigOptionRequest,
) (sdk.SetSessionConfigOptionResponse, error) {
	picked := request.ValueId
	if picked == nil {
		return sdk.SetSessionConfigOptionResponse{}, refusal(codeInvalid, "no option takes true or false")
	}
	now, err := a.choose(ctx, picked.SessionId, string(picked.ConfigId), string(picked.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: now.options()}, a.reported(err)
}

func (a *agent) choose(ctx context.Context, id sdk.SessionId, option, value string) (choices, error) {
	c, err := a.chat(id)
	if err != nil {
		return choices{}, err
	}
	c.release()
	var command protocol.Record
	switch option {
	case modeOption:
		offered := c.currentChoices().offered
		if offered == nil {
			return choices{}, refusal(codeInvalid, "no plugin that has modes is on")
		}
		command = offered.Set(value)
	case modelOption:
		provider, model, _ := strings.Cut(value, "/")
		command = &protocol.SetModel{Provider: provider, ModelID: model}
	case thinkingOption:
		command = &protocol.SetThinkingLevel{Level: llm.Level(value)}
	default:
		return choices{}, refusal(codeInvalid, fmt.Sprintf("there is no option %q", option))
	}
	if _, err := c.client.Do(ctx, command); err != nil {
		return choices{}, refusal(codeInvalid, err.Error())
	}
	return c.readChoices(ctx)
}
