package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"archimedes/internal/sys/jsonx"
)

// listOllama needs a request for each model, since the list does not say what a model can do.
func listOllama(ctx context.Context, c client) ([]Model, error) {
	var pulled, running struct {
		Models []struct {
			Name    string `json:"name"`
			Window  int    `json:"context_length"`
			Details struct {
				Size string `json:"parameter_size"`
			} `json:"details"`
		} `json:"models"`
	}
	if err := c.call(ctx, "/api/tags", nil, &pulled); err != nil || pulled.Models == nil {
		return nil, cmp.Or(err, errStranger)
	}
	_ = c.call(ctx, "/api/ps", nil, &running) // without it the window is unknown
	windows := map[string]int{}
	for _, model := range running.Models {
		windows[model.Name] = model.Window
	}
	models := make([]Model, len(pulled.Models))
	var showing errgroup.Group
	showing.SetLimit(4)
	for i, model := range pulled.Models {
		showing.Go(func() error {
			models[i] = showOllama(ctx, c, Model{ID: model.Name, Size: model.Details.Size, Window: windows[model.Name]})
			return nil
		})
	}
	return models, showing.Wait()
}

// showOllama completes a model, or returns a blank for one that cannot chat.
func showOllama(ctx context.Context, c client, model Model) Model {
	var shown struct {
		Capabilities []string               `json:"capabilities"`
		Parameters   string                 `json:"parameters"`
		Info         map[string]jsonx.Value `json:"model_info"`
	}
	asked := jsonx.MustMarshal(map[string]string{"model": model.ID})
	if err := c.call(ctx, "/api/show", asked, &shown); err != nil || shown.Capabilities == nil {
		return model // a slow or old server
	}
	can := func(capability string) bool { return slices.Contains(shown.Capabilities, capability) }
	if !can("completion") {
		return Model{}
	}
	model.Thinks = can("thinking")
	model.Sees = can("vision")
	model.NoTools = !can("tools")
	var architecture string
	_ = jsonx.Unmarshal(shown.Info["general.architecture"], &architecture)
	_ = jsonx.Unmarshal(shown.Info[architecture+".context_length"], &model.Longest)
	for line := range strings.Lines(shown.Parameters) {
		_, _ = fmt.Sscanf(line, "num_ctx %d", &model.Window)
	}
	return model
}

// listLlama knows a server of one model, and a router of several.
func listLlama(ctx context.Context, c client) (models []Model, err error) {
	var listed struct {
		Data []struct {
			ID   string `json:"id"`
			Meta struct {
				Longest int `json:"n_ctx_train"`
			} `json:"meta"`
			// Only a router has these two.
			Status struct {
				Args []string `json:"args"`
			} `json:"status"`
			Architecture struct {
				Input []string `json:"input_modalities"`
			} `json:"architecture"`
		} `json:"data"`
	}
	var props struct {
		Build    string `json:"build_info"`
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct {
			Vision bool `json:"vision"`
		} `json:"modalities"`
	}
	// The list is open to all, so only the properties tell that a key is wanted.
	if err := c.call(ctx, "/v1/models", nil, &listed); err != nil {
		return nil, err
	}
	if err := c.call(ctx, "/props", nil, &props); err != nil || props.Build == "" {
		return nil, cmp.Or(err, errStranger)
	}
	for _, found := range listed.Data {
		model := Model{ID: found.ID, Window: props.Settings.Window, Longest: found.Meta.Longest}
		model.Sees = props.Modalities.Vision || slices.Contains(found.Architecture.Input, "image")
		if _, size, given := strings.Cut(strings.Join(found.Status.Args, " "), "--ctx-size"); given {
			_, _ = fmt.Sscan(size, &model.Window)
		}
		models = append(models, model)
	}
	return models, nil
}

func listLMStudio(ctx context.Context, c client) (models []Model, err error) {
	var listed struct {
		Models []struct {
			Type    string `json:"type"`
			Key     string `json:"key"`
			Size    string `json:"params_string"`
			Longest int    `json:"max_context_length"`
			Loaded  []struct {
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
			Capabilities struct {
				Vision bool `json:"vision"`
			} `json:"capabilities"`
		} `json:"models"`
	}
	err = c.call(ctx, "/api/v1/models", nil, &listed)
	if errors.Is(err, errStranger) || err == nil && listed.Models == nil {
		return listOldLMStudio(ctx, c)
	}
	for _, found := range listed.Models {
		model := Model{ID: found.Key, Size: found.Size, Longest: found.Longest, Sees: found.Capabilities.Vision}
		if len(found.Loaded) > 0 {
			model.Window = found.Loaded[0].Config.Window
		}
		if found.Type == "llm" {
			models = append(models, model)
		}
	}
	return models, err
}

// listOldLMStudio is for versions before 0.4.
func listOldLMStudio(ctx context.Context, c client) (models []Model, err error) {
	var listed struct {
		Data []struct {
			ID      string `json:"id"`
			Type    string `json:"type"`
			Longest int    `json:"max_context_length"`
		} `json:"data"`
	}
	if err := c.call(ctx, "/api/v0/models", nil, &listed); err != nil || listed.Data == nil {
		return nil, cmp.Or(err, errStranger)
	}
	for _, model := range listed.Data {
		if model.Type == "llm" || model.Type == "vlm" {
			models = append(models, Model{ID: model.ID, Longest: model.Longest, Sees: model.Type == "vlm"})
		}
	}
	return models, nil
}
