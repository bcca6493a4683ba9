package providers

import (
	"context"
	"crypto/rand"

	"archimedes/internal/provider/models"
	"archimedes/internal/sys/i18n"
)

// Login begins a sign-in, or the entry of an API key.
type Login struct {
	Provider string        `json:"provider"`
	Method   models.Method `json:"method"`
}

// Step is a page to visit, with any code to enter there, or else a question.
type Step struct {
	Address  string    `json:"address,omitzero"`
	Code     string    `json:"code,omitzero"`
	Question *Question `json:"question,omitzero"`
}

// Question stays open until it is answered or the sign-in ends.
type Question struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Secret bool   `json:"secret"`
}

// Answer is to the Question with its ID.
type Answer struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Logout removes what auth.json has for a provider.
type Logout struct {
	Provider string `json:"provider"`
}

func (e *editor) login(ctx context.Context, login Login, send func(Step) error) error {
	return e.Done(e.Models.Login(ctx, login.Provider, login.Method, page{e, send}))
}

func (e *editor) answer(_ context.Context, answer Answer) error {
	waiting, open := e.questions.LoadAndDelete(answer.ID)
	if !open {
		return i18n.NewError("the question is no longer open")
	}
	waiting.(chan string) <- answer.Text
	return nil
}

func (e *editor) logout(ctx context.Context, logout Logout) error {
	_, err := e.Models.Logout(ctx, logout.Provider)
	return e.Done(err)
}

// page is a models.Prompter. If a send fails the line is lost, which ends the sign-in's context.
type page struct {
	*editor
	send func(Step) error
}

func (p page) ShowURL(address string) { p.ShowCode(address, "") }

func (p page) ShowCode(address, code string) { _ = p.send(Step{Address: address, Code: code}) }

func (p page) AskText(ctx context.Context, text string) (string, error) {
	return p.ask(ctx, Question{Text: text})
}

func (p page) AskSecret(ctx context.Context, text string) (string, error) {
	return p.ask(ctx, Question{Text: text, Secret: true})
}

func (p page) ask(ctx context.Context, question Question) (string, error) {
	question.ID = rand.Text()
	answered := make(chan string, 1)
	p.questions.Store(question.ID, answered)
	defer p.questions.Delete(question.ID)
	if err := p.send(Step{Question: &question}); err != nil {
		return "", err
	}
	select {
	case text := <-answered:
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
