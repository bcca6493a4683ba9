package models

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"archimedes/internal/provider/cloud"
	"archimedes/llm"
)

// cloudOf returns the cloud that serves a provider, or nil.
func (c *credentials) cloudOf(p *provider) cloud.Cloud {
	api := cmp.Or(p.API, p.entry.API)
	if api == "" && len(p.definitions) > 0 {
		api = p.definitions[0].API
	}
	return c.clouds.Of(p.ID, api)
}

// setupOf is empty for a provider that is no cloud.
func (c *credentials) setupOf(p *provider) cloud.Setup {
	if served := c.cloudOf(p); served != nil {
		return served.Setup()
	}
	return cloud.Setup{}
}

func (c *credentials) isAmbient(provider string) bool {
	_, found, _ := c.credentialOf(provider) // empty on failure
	return found.ambient()
}

// authorize has a model's cloud, if it has one, complete the access.
func (c *credentials) authorize(ctx context.Context, found credential, model *llm.Model, access *llm.Access) error {
	served := c.clouds.Of(model.Provider, model.API)
	if served == nil {
		return nil
	}
	access.Env = found.env
	err := served.Authorize(ctx, found.account, model, access)
	if _, judged := errors.AsType[*llm.Error](err); err == nil || judged {
		return err
	}
	return unauthorized(err)
}

// Check is Secret, and also finds out whether a cloud has its address and lets the person in. It asks no model.
func (c *credentials) Check(ctx context.Context, provider string) (secret string, err error) {
	secret, err = c.Secret(ctx, provider, 0)
	if err != nil {
		return "", err
	}
	p, found, err := c.credentialOf(provider)
	if err != nil || c.cloudOf(p) == nil || len(p.models()) == 0 {
		return secret, err
	}
	addressed := slices.IndexFunc(p.models(), func(model *llm.Model) bool { return model.BaseURL != "" })
	access := llm.Access{Key: secret, Headers: http.Header{}}
	return secret, c.authorize(ctx, found, p.models()[max(0, addressed)], &access)
}
