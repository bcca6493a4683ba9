package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/term"
	"archimedes/protocol"
)

var errDismissed = errors.New("the person gave no answer")

// asking is one form on its way through the editor.
type asking struct {
	chat *chat
	form *protocol.FormOpened
	// about is the call that put the form, if that is known.
	about *call
}

// openForm is for a caller that holds mu.
func (c *chat) openForm(form *protocol.FormOpened) {
	ctx, withdraw := context.WithCancel(context.Background())
	c.forms[form.ID] = withdraw
	a := asking{chat: c, form: form}
	if form.Asker.Agent == "" && len(c.feed.calls.open) == 1 {
		a.about = new(*c.feed.calls.open[0])
	}
	go func() {
		answers, err := a.answers(ctx)
		c.client.Answer(form.ID, protocol.Answers{Answers: answers, Cancelled: err != nil})
	}()
}

func (a asking) answers(ctx context.Context) (answers []protocol.Answer, err error) {
	a.chat.release()
	questions := a.form.Questions
	if slices.ContainsFunc(questions, func(q protocol.Question) bool { return q.Kind == protocol.Secret }) {
		return nil, errDismissed
	}
	if a.chat.agent.showsForms.Load() && slices.ContainsFunc(questions, outgrowsButtons) {
		return a.elicit(ctx)
	}
	if at := slices.IndexFunc(questions, needsTyping); at >= 0 {
		a.chat.note("This editor cannot show a question that needs typing: " + questions[at].Title)
		return nil, errDismissed
	}
	answers = make([]protocol.Answer, len(questions))
	for i, question := range questions {
		answers[i], err = a.answer(ctx, question)
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func isEmptyBlank(option protocol.Option) bool {
	return option.Blank != nil && !option.Takes(option.Blank.Text)
}

func needsTyping(q protocol.Question) bool {
	return q.Kind != protocol.Confirm && !slices.ContainsFunc(q.Options, func(o protocol.Option) bool {
		return !isEmptyBlank(o)
	})
}

func outgrowsButtons(q protocol.Question) bool {
	return needsTyping(q) || q.Kind == protocol.MultiSelect || slices.ContainsFunc(q.Options, isEmptyBlank)
}

// answer puts a question as permission requests: one, or for a multiselect one for each pick.
func (a asking) answer(ctx context.Context, q protocol.Question) (answer protocol.Answer, err error) {
	if q.Kind == protocol.Confirm {
		picked, err := a.pick(ctx, q, protocol.Options("Yes", "No"))
		return protocol.Answer{Confirmed: picked.Label == "Yes"}, err
	}
	answer.Written = map[string]string{}
	left := slices.DeleteFunc(slices.Clone(q.Options), isEmptyBlank)
	for len(left) > 0 {
		offered := left
		if answer.Chosen != nil {
			offered = append(slices.Clip(left), protocol.Option{
				Description: "Done, with " + strings.Join(answer.Chosen, ", "),
			})
		}
		picked, err := a.pick(ctx, q, offered)
		if err != nil || picked.Label == "" {
			return answer, err
		}
		answer.Chosen = append(answer.Chosen, picked.Label)
		if picked.Blank != nil {
			answer.Written[picked.Label] = picked.Blank.Text
		}
		if q.Kind != protocol.MultiSelect {
			break
		}
		left = slices.DeleteFunc(left, func(o protocol.Option) bool { return o.Label == picked.Label })
	}
	return answer, nil
}

func (a asking) pick(ctx context.Context, q protocol.Question, options []protocol.Option) (protocol.Option, error) {
	c := a.chat
	request := sdk.RequestPermissionRequest{SessionId: c.id, Options: buttons(options), ToolCall: a.subject(q)}
	id := request.ToolCall.ToolCallId
	if a.about == nil {
		title, _ := request.ToolCall.Title.Value()
		c.locked(func() { c.feed.send(sdk.StartToolCall(id, title, sdk.WithStartStatus(sdk.ToolCallStatusPending))) })
	}
	response, err := c.agent.editor.RequestPermission(ctx, request)
	at := -1
	if selected := response.Outcome.Selected; err == nil && selected != nil {
		at = slices.IndexFunc(request.Options[:len(options)], func(o sdk.PermissionOption) bool {
			return o.OptionId == selected.OptionId
		})
	} else if err == nil && ctx.Err() == nil {
		// That outcome means that the turn is cancelled, and may come ahead of the notification that says so.
		c.cancelTurn()
		c.stop()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case a.about == nil && at < 0:
		c.feed.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
	case a.about == nil:
		c.feed.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	case slices.ContainsFunc(c.feed.calls.open, func(open *call) bool { return open.id == id }):
		c.feed.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
	if at < 0 {
		return protocol.Option{}, errDismissed
	}
	return options[at], nil
}

// subject is the call that a request is about. A command's or a subagent's question gets one of its own.
func (a asking) subject(q protocol.Question) sdk.ToolCallUpdate {
	content := []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(a.explain(q)))}
	subject := sdk.ToolCallUpdate{Title: sdk.PatchSet(a.heading(q)), Status: sdk.PatchSet(sdk.ToolCallStatusPending)}
	if a.about == nil {
		number := strconv.FormatInt(a.chat.questions.Add(1), 10)
		subject.ToolCallId = sdk.ToolCallId("question-" + a.form.ID + "-" + number)
	} else {
		subject.ToolCallId, subject.Kind = a.about.id, sdk.PatchSet(a.about.kind)
		content = append(content, a.about.diffs...)
		if q.Code != nil {
			subject.Title = sdk.PatchSet(a.about.title)
			subject.RawInput = sdk.PatchSet(a.about.input)
		}
	}
	subject.Content = sdk.PatchSet(content)
	return subject
}

func (a asking) heading(q protocol.Question) string {
	if agent := a.form.Asker.Agent; agent != "" {
		return term.OneLine(agent + ": " + q.Title)
	}
	return term.OneLine(q.Title)
}

// explain returns all of a question, as Markdown.
func (a asking) explain(q protocol.Question) string {
	parts := []string{literal(a.heading(q))}
	if q.Code != nil {
		parts = append(parts, fenced(codeOf(q)))
	}
	return strings.TrimSpace(strings.Join(append(parts, q.Detail), "\n\n"))
}

func codeOf(q protocol.Question) string {
	var code strings.Builder
	for _, span := range q.Code {
		code.WriteString(span.Text)
	}
	return term.Spelled(code.String())
}

// buttons has one for each option, in order, and then a way out if none of them is one.
func buttons(options []protocol.Option) (all []sdk.PermissionOption) {
	for i, option := range options {
		button := sdk.PermissionOption{
			OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Kind: sdk.PermissionOptionKindAllowOnce,
		}
		more := option.Description
		if option.Blank != nil {
			more = term.Spelled(option.Blank.Text) // nobody can type here, so it is all that the option does
		}
		button.Name = cmp.Or(option.Label, more)
		if option.Label != "" && more != "" {
			button.Name += ": " + more
		}
		switch option.Label {
		case "Allow for this session", "Always allow":
			button.Kind = sdk.PermissionOptionKindAllowAlways
		case "Refuse", "Keep planning", "Leave alone", "No":
			button.Kind = sdk.PermissionOptionKindRejectOnce
		}
		all = append(all, button)
	}
	rejects := func(o sdk.PermissionOption) bool { return o.Kind == sdk.PermissionOptionKindRejectOnce }
	if !slices.ContainsFunc(all, rejects) {
		all = append(all, sdk.PermissionOption{
			OptionId: "dismiss", Name: "Dismiss", Kind: sdk.PermissionOptionKindRejectOnce,
		})
	}
	return all
}
