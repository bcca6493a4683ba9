package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"archimedes/internal/provider/cloud"
	"archimedes/llm"
)

// cloudOf returns the cloud that serves a provider, or nil.
func (r *Registry) cloudOf(p *provider) cloud.Cloud {
	api := cmp.Or(p.API, p.entry.API)
	if api == "" && len(p.definitions) > 0 {
		api = p.definitions[0].API
	}
	return r.clouds.Of(p.ID, api)
}

// setupOf is empty for a provider that is no cloud.
func (r *Registry) setupOf(p *provider) cloud.Setup {
	if c := r.cloudOf(p); c != nil {
		return c.Setup()
	}
	return cloud.Setup{}
}

func (r *Registry) isAmbient(provider string) bool {
	_, found, _ := r.credentialOf(provider) // empty on failure
	return found.ambient()
}

// admit has a model's cloud, if it has one, complete the access.
func (r *Registry) admit(ctx context.Context, found credential, model *llm.Model, access *llm.Access) error {
	c := r.clouds.Of(model.Provider, model.API)
	if c == nil {
		return nil
	}
	access.Env = found.env
	err := c.Admit(ctx, found.account, model, access)
	if _, judged := errors.AsType[*llm.Error](err); err == nil || judged {
		return err
	}
	return unauthorized(err)
}

// Check is Secret, and also finds out whether a cloud has its address and lets the person in. It asks no model.
func (r *Registry) Check(ctx context.Context, provider string) (secret string, err error) {
	secret, err = r.Secret(ctx, provider, 0)
	if err != nil {
		return "", err
	}
	p, found, err := r.credentialOf(provider)
	if err != nil || r.cloudOf(p) == nil || len(p.models()) == 0 {
		return secret, err
	}
	addressed := slices.IndexFunc(p.models(), func(model *llm.Model) bool { return model.BaseURL != "" })
	access := llm.Access{Key: secret, Headers: http.Header{}}
	return secret, r.admit(ctx, found, p.models()[max(0, addressed)], &access)
}

// askForVariables puts the answers in env. A variable that is set already is kept, not asked for.
func (r *Registry) askForVariables(ctx context.Context, person Prompter, env map[string]string, all []cloud.Question) error {
	for _, question := range all {
		value := r.opts.Env.Get(question.Variable)
		if value == "" {
			answer, err := person.AskText(ctx, question.Text)
			if value = answer; err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		switch value = strings.TrimSpace(value); {
		case value != "":
			env[question.Variable] = value
		case !question.Optional:
			return fmt.Errorf("no %s was given", question.Variable)
		}
	}
	return nil
}
