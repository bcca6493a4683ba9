package broker

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"archimedes/plugin"
	"archimedes/protocol"
)

// showDialogs asks a form's questions one by one, in the records that any client of Pi knows.
func (c *Client) showDialogs(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	answers := make([]protocol.Answer, len(form.Questions))
	for i, question := range form.Questions {
		if form.Asker.Agent != "" {
			question.Title = form.Asker.Agent + ": " + question.Title
		}
		var err error
		answers[i], err = c.askQuestion(ctx, question)
		if err != nil {
			return nil, err
		}
		if !fits(question, answers[i]) {
			return nil, plugin.ErrDismissed
		}
	}
	return answers, nil
}

func (c *Client) askQuestion(ctx context.Context, question protocol.Question) (answer protocol.Answer, err error) {
	var code strings.Builder
	for _, span := range question.Code {
		code.WriteString(span.Text)
	}
	detail := paragraphs(code.String(), question.Detail)
	title := paragraphs(question.Title, detail)
	switch question.Kind {
	case protocol.Confirm:
		response, err := c.dialog(ctx, protocol.UIRequest{Method: "confirm", Title: question.Title, Message: &detail})
		return protocol.Answer{Confirmed: response.Confirmed}, err
	case protocol.Select, protocol.MultiSelect:
		return c.askOptions(ctx, title, question)
	case protocol.Editor:
		answer.Text, err = c.askText(ctx, protocol.UIRequest{Method: "editor", Title: title, Prefill: question.Initial})
	default:
		input := protocol.UIRequest{Method: "input", Title: title, Placeholder: question.Initial}
		answer.Text, err = c.askText(ctx, input)
	}
	return answer, err
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// askOptions has the person pick, and then fill in the blanks of what they picked.
func (c *Client) askOptions(
	ctx context.Context, title string, question protocol.Question,
) (answer protocol.Answer, err error) {
	rows := make([]string, len(question.Options))
	for i, option := range question.Options {
		rows[i] = option.Label
		if option.Recommended {
			rows[i] += " (recommended)"
		}
		if option.Description != "" {
			rows[i] += ": " + option.Description
		}
	}
	picked := make([]bool, len(rows))
	if question.Kind == protocol.MultiSelect {
		err = c.pickSeveral(ctx, title, rows, picked)
	} else if at, failure := c.pick(ctx, title, rows); failure == nil {
		picked[at] = true
	} else {
		err = failure
	}
	for i, option := range question.Options {
		if err != nil || !picked[i] {
			continue
		}
		answer.Chosen = append(answer.Chosen, option.Label)
		if option.Blank != nil {
			if answer.Written == nil {
				answer.Written = map[string]string{}
			}
			answer.Written[option.Label], err = c.askText(ctx, blankDialog(option))
		}
	}
	return answer, err
}

func blankDialog(option protocol.Option) protocol.UIRequest {
	if option.Blank.Text != "" {
		// An input starts empty.
		return protocol.UIRequest{Method: "editor", Title: option.Label, Prefill: option.Blank.Text}
	}
	return protocol.UIRequest{Method: "input", Title: option.Label, Placeholder: option.Blank.Placeholder}
}

// pickSeveral repeats a select, whose choices tick and untick, until the person is done.
func (c *Client) pickSeveral(ctx context.Context, title string, rows []string, picked []bool) error {
	for {
		var boxes []string
		for i, row := range rows {
			box := "[ ] "
			if picked[i] {
				box = "[x] "
			}
			boxes = append(boxes, box+row)
		}
		at, err := c.pick(ctx, title, append(boxes, "Done"))
		if err != nil || at == len(rows) {
			return err
		}
		picked[at] = !picked[at]
	}
}

func (c *Client) pick(ctx context.Context, title string, rows []string) (int, error) {
	row, err := c.askText(ctx, protocol.UIRequest{Method: "select", Title: title, Options: rows})
	at := slices.Index(rows, row)
	if err == nil && at < 0 {
		err = plugin.ErrDismissed
	}
	return at, err
}

func (c *Client) askText(ctx context.Context, request protocol.UIRequest) (string, error) {
	response, err := c.dialog(ctx, request)
	if err != nil {
		return "", err
	}
	if response.Value == nil {
		return "", plugin.ErrDismissed
	}
	return *response.Value, nil
}

func (c *Client) dialog(ctx context.Context, request protocol.UIRequest) (protocol.UIResponse, error) {
	request.ID = rand.Text()
	if deadline, ok := ctx.Deadline(); ok {
		request.TimeoutMs = max(time.Until(deadline).Milliseconds(), 1)
	}
	record, err := c.exchange(ctx, request.ID, &request)
	if err != nil {
		return protocol.UIResponse{}, err
	}
	if response, ok := record.(*protocol.UIResponse); ok && !response.Cancelled {
		return *response, nil
	}
	return protocol.UIResponse{}, plugin.ErrDismissed
}
