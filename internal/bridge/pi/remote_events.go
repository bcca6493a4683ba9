package pi

import (
	"cmp"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// movedStatus is how the adapter says that a plugin has moved in the tree.
const movedStatus = "archimedes-moved"

// fromPi passes an event on. The dialogs of Pi's other extensions become forms.
func (r *Remote) fromPi(event protocol.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case *protocol.QueueUpdate:
		if changed := r.queue.update(e); changed != nil {
			defer r.inbox.put(changed)
		}
	case *protocol.BashUpdate:
		e.ID = r.shellIDs[e.ID]
	case *protocol.UIRequest:
		if e.StatusKey == navigatedStatus {
			r.navigated = true
			return
		}
		if e.StatusKey == movedStatus {
			r.pusher.followMove()
			return
		}
		e.StatusKey = strings.TrimPrefix(e.StatusKey, "archimedes.")
		e.WidgetKey = strings.TrimPrefix(e.WidgetKey, "archimedes.")
		if form, isDialog := formOf(e); isDialog {
			r.forms[e.ID], event = e.Method, &protocol.FormOpened{ID: e.ID, Form: form}
		}
	}
	r.inbox.put(event)
	r.pusher.notice(event)
	r.compaction.notice(event)
}

// fromChild passes on our additions. The rest has come through Pi.
func (r *Remote) fromChild(event protocol.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case *protocol.PluginState:
		r.shown[e.Plugin] = true
		r.noteMode(e)
		if r.state.SubagentCount > 0 {
			r.pusher.stateSoon() // no event says that the last of them has ended
		}
	case *protocol.FormOpened:
		r.forms[e.ID] = ""
	case *protocol.FormClosed:
		delete(r.forms, e.ID)
	case *protocol.PluginNews, *protocol.Charged, *protocol.CommandsChanged, *protocol.ToolHeld:
	default:
		return
	}
	r.inbox.put(event)
	r.pusher.notice(event)
}

// childGone takes down what the child had on display.
func (r *Remote) childGone() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for plugin := range r.shown {
		r.inbox.put(&protocol.PluginState{Plugin: plugin, State: jsonx.Value("null")})
	}
	for id, piDialog := range r.forms {
		if piDialog == "" {
			r.inbox.put(&protocol.FormClosed{ID: id})
			delete(r.forms, id)
		}
	}
	clear(r.shown)
}

func formOf(dialog *protocol.UIRequest) (form protocol.Form, isDialog bool) {
	question := protocol.Question{
		Kind: protocol.QuestionKind(dialog.Method), Title: dialog.Title, Options: protocol.Options(dialog.Options...),
		Detail: *cmp.Or(dialog.Message, new("")), Initial: cmp.Or(dialog.Prefill, dialog.Placeholder),
	}
	switch question.Kind {
	case protocol.Select, protocol.Confirm, protocol.Input, protocol.Editor:
		return protocol.Form{
			Asker: protocol.Asker{Plugin: "Pi"}, TimeoutMs: dialog.TimeoutMs, Questions: []protocol.Question{question},
		}, true
	}
	return form, false
}

func (r *Remote) answer(p *process, id string, response *protocol.FormResponse) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.forms[id] == "" {
		p.child.answer(id, response)
		return
	}
	reply := &protocol.UIResponse{Cancelled: true}
	if answers := response.Answers.Answers; len(answers) == 1 {
		reply = &protocol.UIResponse{
			Confirmed: answers[0].Confirmed, Value: new(cmp.Or(append(answers[0].Chosen, answers[0].Text)...)),
		}
	}
	p.rpc.answer(id, reply)
	delete(r.forms, id)
	r.inbox.put(&protocol.FormClosed{ID: id})
}
