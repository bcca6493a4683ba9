package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/provider/history"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// request returns a request with what the settings say, and no content yet.
func (e *Engine) request(now snapshot, model *llm.Model, thinking llm.Level) *llm.Request {
	req := &llm.Request{
		Model: model, Thinking: model.Clamp(thinking), ThinkingBudgets: map[llm.Level]int{},
		SessionID: now.session.Header().ID, IdleTimeout: now.settings.IdleTimeout(),
	}
	if log := e.services.Log; log != nil {
		req.Log = log.With("session", req.SessionID, "depth", e.lineage.depth)
	}
	for level, tokens := range now.settings.ThinkingBudgets {
		req.ThinkingBudgets[level] = int(tokens)
	}
	if e.services.Env.Get("PI_CACHE_RETENTION") == "long" {
		req.Cache = llm.CacheLong
	}
	return req
}

// sideRequest returns a one-off request without tools.
func (e *Engine) sideRequest(now snapshot, model *llm.Model, thinking llm.Level, c plugin.Completion) *llm.Request {
	req := e.request(now, model, thinking)
	req.System, req.MaxTokens, req.Cache = c.System, min(c.MaxTokens, model.MaxTokens), llm.CacheNone
	new(history.Builder).Fill(req, c.Messages, imageOptions(now.settings))
	return req
}

// stream adds the credentials to a request, sends it and announces its cost. It always returns a message.
func (e *Engine) stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (reply *llm.Message, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if reply == nil {
			reply = emptyReply(req, llm.StopError)
			reply.ErrorMessage, reply.Fault = err.Error(), llm.FaultOf(err)
			if ctx.Err() != nil {
				reply.StopReason, reply.ErrorMessage, err = llm.StopAborted, "aborted", ctx.Err()
			}
		}
	}()
	if e.lineage.depth > 0 {
		e.lineage.brakes.await(ctx, req.Model.Provider)
	}
	if err = ctx.Err(); err != nil {
		return nil, err
	}
	req.Access, err = e.services.Models.Access(ctx, req.Model)
	if err != nil {
		what, _, _ := strings.Cut(err.Error(), ": ") // The rest may be what a key's command printed.
		e.log().Error("credentials", "model", req.Model.String(), "error", what)
		return nil, err
	}
	reply, err = e.services.Client.Stream(ctx, req, emit)
	if refused, ok := errors.AsType[*llm.Error](err); ok && refused.Fault == llm.Unauthorized && refused.Status != 0 {
		refused.Message = strings.TrimSuffix(refused.Message, ".") + e.signInAdvice(req.Model.Provider)
		reply.ErrorMessage = refused.Message
	}
	reply.ThinkingLevel = cmp.Or(reply.ThinkingLevel, req.Thinking)
	e.lineage.brakes.apply(req.Model.Provider, e.now().settings.Retry, err)
	if reply.Usage.Tokens() > 0 {
		if e.lineage.depth > 0 {
			e.lineage.root.charge("subagent", reply)
		}
		plugin.Costs.Publish(e.lineage.bus, plugin.Cost{
			Agent: e.lineage.name, Provider: reply.Provider, Model: reply.Model, Usage: *reply.Usage,
		})
	}
	return reply, err
}

// signInAdvice says which credential a provider has refused, and how to give it another.
func (e *Engine) signInAdvice(id string) string {
	provider, err := e.services.Models.Provider(id)
	if err != nil || provider.Source == "" {
		return ""
	}
	advice := ". The credential is from " + provider.Source
	switch {
	case provider.Source == models.FromFlag: // It would outrank a sign-in.
	case len(provider.Methods) == 0:
		advice += `; to sign in again, run "pi auth login ` + provider.ID + `"`
	case e.services.SignIn != nil:
		advice += "; to sign in again, " + e.services.SignIn(provider.ID)
	}
	return advice
}

// charge adds the cost of a reply that is no part of the conversation to the session's.
func (e *Engine) charge(purpose string, reply *llm.Message) {
	e.lockAndAppend(&session.Entry{
		Link: session.Link{Kind: session.KindUsage}, Purpose: purpose, Provider: reply.Provider, Model: reply.Model, Usage: reply.Usage,
	})
	e.emit(&protocol.Charged{Usage: *reply.Usage})
}

func emptyReply(req *llm.Request, reason llm.StopReason) *llm.Message {
	return &llm.Message{
		Role: llm.RoleAssistant, API: req.Model.API, Provider: req.Model.Provider, Model: req.Model.ID,
		Usage: new(llm.Usage), StopReason: reason, Timestamp: llm.Now(),
	}
}

func (e *Engine) systemPrompt(now snapshot, tools []tool.Tool) string {
	sections := []string{e.lineage.spec.Instructions}
	for _, h := range now.hosts {
		sections = append(sections, h.registered().instructions)
	}
	return now.resources.SystemPrompt(tools, sections)
}

// overhead estimates the tokens of a request's system prompt and tools.
func overhead(req *llm.Request) int {
	bytes := len(req.System)
	for _, t := range req.Tools {
		bytes += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	return compaction.TextTokens(bytes)
}

// filledWindow reports whether a reply was cut short by the end of the window, not by the model's output limit.
func filledWindow(model *llm.Model, reply *llm.Message) bool {
	return reply.StopReason == llm.StopLength && len(reply.Content.Of(llm.BlockToolCall)) == 0 &&
		reply.Usage.Output < model.MaxTokens && reply.Usage.Tokens() >= model.ContextWindow/10*9
}

func (e *Engine) log() *slog.Logger { return cmp.Or(e.services.Log, slog.New(slog.DiscardHandler)) }
