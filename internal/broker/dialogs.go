package broker

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"archimedes/internal/plugin"
	"archimedes/internal/protocol"
)

// showDialogs asks a form's questions one by one, in the records that any client of Pi knows.
func (d *Desk) showDialogs(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	answers := make([]protocol.Answer, len(form.Questions))
	for i, question := range form.Questions {
		if form.Asker.Agent != "" {
			question.Title = form.Asker.Agent + ": " + question.Title
		}
		ask := d.askOne
		if question.Kind == protocol.MultiSelect {
			ask = d.askSeveral
		}
		var err error
		if answers[i], err = ask(ctx, question); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func (d *Desk) askOne(ctx context.Context, question protocol.Question) (answer protocol.Answer, err error) {
	request := &protocol.UIRequest{ID: rand.Text(), Method: string(question.Kind), Title: question.Title, Options: question.Options}
	switch question.Kind {
	case protocol.Confirm:
		request.Message = &question.Detail
	case protocol.Input:
		request.Placeholder = question.Initial
	case protocol.Editor:
		request.Prefill = question.Initial
	}
	if question.Detail != "" && request.Message == nil {
		request.Title += "\n\n" + question.Detail
	}
	if deadline, ok := ctx.Deadline(); ok {
		request.TimeoutMs = max(time.Until(deadline).Milliseconds(), 1)
	}

	record, err := d.exchange(ctx, request.ID, request)
	if err != nil {
		return answer, err
	}
	response, ok := record.(*protocol.UIResponse)
	switch {
	case !ok || response.Cancelled || response.Value == nil && question.Kind != protocol.Confirm:
		return answer, plugin.ErrDismissed
	case question.Kind == protocol.Confirm:
		answer.Confirmed = response.Confirmed
	case question.Kind == protocol.Select:
		answer.Chosen = []string{*response.Value}
	default:
		answer.Text = *response.Value
	}
	if !fits(question, answer) {
		return protocol.Answer{}, plugin.ErrDismissed
	}
	return answer, nil
}

// askSeveral repeats a select, whose choices tick and untick, until the person is done.
func (d *Desk) askSeveral(ctx context.Context, question protocol.Question) (answer protocol.Answer, err error) {
	const ticked, unticked = "[x] ", "[ ] "
	round := protocol.Question{Kind: protocol.Select, Title: question.Title, Detail: question.Detail}
	on := make([]bool, len(question.Options))
	for {
		round.Options, answer.Chosen = nil, nil
		for i, option := range question.Options {
			box := unticked
			if on[i] {
				box, answer.Chosen = ticked, append(answer.Chosen, option)
			}
			round.Options = append(round.Options, box+option)
		}
		round.Options = append(round.Options, "Done")
		pick, err := d.askOne(ctx, round)
		if err != nil {
			return protocol.Answer{}, err
		}
		at := slices.Index(round.Options, pick.Chosen[0])
		if at == len(on) {
			return answer, nil
		}
		on[at] = !on[at]
	}
}
