// Package request sends an agent's requests to models: with the settings, the credentials, and a share in the rate
// limits.
package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/provider/history"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/llm"
	"archimedes/plugin"
)

// Sender is safe for concurrent use.
type Sender struct {
	Client    llm.Client
	Registry  *models.Registry
	Workspace *workspace.Workspace
	SessionID string
	Meter     Meter
	Hooks     *hooks.Set
	// SignIn, if set, says how to sign in to a provider in the front end at hand, as in "use /login openai".
	SignIn func(provider string) string
	// Debug is nil unless the person asked for a debug log.
	Debug *slog.Logger
}

// Meter is an agent's share in what its tree of agents spends.
type Meter interface {
	// Await may hold a request back.
	Await(ctx context.Context, provider string)
	// Count sees each reply, with its error.
	Count(provider string, reply *llm.Message, policy config.Retry, err error)
}

// New returns a request with what the settings say, and no content yet.
func (s *Sender) New(model *llm.Model, thinking llm.Level) *llm.Request {
	settings := s.Workspace.Settings()
	req := &llm.Request{
		Model: model, Thinking: model.Clamp(thinking), ThinkingBudgets: map[llm.Level]int{},
		SessionID: s.SessionID, IdleTimeout: settings.IdleTimeout(), Log: s.Debug,
	}
	for level, tokens := range settings.ThinkingBudgets {
		req.ThinkingBudgets[level] = int(tokens)
	}
	if s.Workspace.Env.Get("PI_CACHE_RETENTION") == "long" {
		req.Cache = llm.CacheLong
	}
	return req
}

// Aside returns a one-off request without tools.
func (s *Sender) Aside(model *llm.Model, thinking llm.Level, c plugin.Completion) *llm.Request {
	req := s.New(model, thinking)
	req.System = c.System
	req.MaxTokens = min(c.MaxTokens, model.MaxTokens)
	req.Cache = llm.CacheNone
	new(history.Builder).Fill(req, c.Messages, ImageOptions(s.Workspace.Settings()))
	return req
}

// ImageOptions are what the settings say of images.
func ImageOptions(settings *config.Settings) history.Options {
	return history.Options{BlockImages: settings.Images.BlockImages, KeepImageSize: !settings.Images.AutoResize}
}

// Stream adds the credentials to a request, sends it and counts its cost. It always returns a message.
func (s *Sender) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (reply *llm.Message, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if reply == nil {
			reply, err = Failure(ctx, req, err)
		}
	}()
	provider := req.Model.Provider
	s.Meter.Await(ctx, provider)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	req.Access, err = s.Registry.Access(ctx, req.Model)
	if err != nil {
		what, _, _ := strings.Cut(err.Error(), ": ") // The rest may be what a key's command printed.
		s.Log().Error("credentials", "model", req.Model.String(), "error", what)
		return nil, err
	}
	client, _ := hooks.Run(ctx, s.Hooks, hooks.Client, plugin.None{}, s.Client) // clients hear of a failure
	reply, err = client.Stream(ctx, req, emit)
	if refused, ok := errors.AsType[*llm.Error](err); ok && refused.Fault == llm.Unauthorized && refused.Status != 0 {
		refused.Message = strings.TrimSuffix(refused.Message, ".") + s.signInAdvice(provider)
		reply.ErrorMessage = refused.Message
	}
	reply.ThinkingLevel = cmp.Or(reply.ThinkingLevel, req.Thinking)
	s.Meter.Count(provider, reply, s.Workspace.Settings().Retry, err)
	return reply, err
}

// Log is never nil.
func (s *Sender) Log() *slog.Logger { return cmp.Or(s.Debug, slog.New(slog.DiscardHandler)) }

// signInAdvice says which credential a provider has refused, and how to give it another.
func (s *Sender) signInAdvice(id string) string {
	provider, err := s.Registry.Provider(id)
	if err != nil || provider.Source == "" {
		return ""
	}
	advice := ". The credential is from " + provider.Source
	switch {
	case provider.Source == models.FromFlag: // It would outrank a sign-in.
	case len(provider.Methods) == 0:
		advice += `; to sign in again, run "pi auth login ` + provider.ID + `"`
	case s.SignIn != nil:
		advice += "; to sign in again, " + s.SignIn(provider.ID)
	}
	return advice
}

// Failure is the reply to a request that was not sent.
func Failure(ctx context.Context, req *llm.Request, err error) (*llm.Message, error) {
	reply := EmptyReply(req, llm.StopError)
	reply.ErrorMessage, reply.Fault = err.Error(), llm.FaultOf(err)
	if ctx.Err() != nil {
		reply.StopReason, reply.ErrorMessage = llm.StopAborted, "aborted"
		return reply, ctx.Err()
	}
	return reply, err
}

// EmptyReply has no content.
func EmptyReply(req *llm.Request, reason llm.StopReason) *llm.Message {
	return &llm.Message{
		Role: llm.RoleAssistant, API: req.Model.API, Provider: req.Model.Provider, Model: req.Model.ID,
		Usage: new(llm.Usage), StopReason: reason, Timestamp: llm.Now(),
	}
}
