package notify

import (
	"strings"
	"testing"
	"time"

	"archimedes/plugin/view"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/environ"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// stage is a terminal whose time passes only when told to.
type stage struct {
	view.Terminal
	env      environ.Env
	settings plugin.Values
	event    func(protocol.Record)
	key      func()
	timers   []func()
	signals  string
}

func newStage(env, sessionName string) *stage {
	s := &stage{env: append(strings.Fields(env), "NAME="+sessionName), settings: plugin.Values{}}
	for _, field := range New().Settings {
		s.settings[field.Key] = field.Default
	}
	New().View(s)
	return s
}

func (s *stage) Env() environ.Env                 { return s.env }
func (s *stage) Settings() plugin.Values          { return s.settings }
func (s *stage) OnEvent(do func(protocol.Record)) { s.event = do }
func (s *stage) OnKey(do func())                  { s.key = do }
func (s *stage) Signal(sequence string)           { s.signals += sequence }

func (s *stage) OnStatus(do func(view.Status)) {
	do(view.Status{WorkDir: "/src/app", SessionName: s.env.Get("NAME")})
}

func (s *stage) After(_ time.Duration, do func()) func() {
	at := len(s.timers)
	s.timers = append(s.timers, do)
	return func() { s.timers[at] = func() {} }
}

// play takes nil for a key, and returns what is sent once the delay has passed.
func (s *stage) play(events ...protocol.Record) string {
	for _, event := range events {
		if event == nil {
			s.key()
		} else {
			s.event(event)
		}
	}
	for _, timer := range s.timers {
		timer()
	}
	return s.signals
}

func TestOnlyWhatStillNeedsThePersonIsSent(t *testing.T) {
	settled, asked := &protocol.AgentSettled{}, &protocol.FormOpened{ID: "1"}
	failed := &protocol.MessageEnd{Message: &llm.Message{StopReason: llm.StopError}}
	for i, c := range []struct {
		events    []protocol.Record
		off, want string
	}{
		{events: []protocol.Record{nil, settled}, want: "Done"},
		{events: []protocol.Record{failed, settled}, want: "Stopped by an error"},
		{events: []protocol.Record{failed, &protocol.MessageEnd{Message: &llm.Message{}}, settled}, want: "Done"},
		{events: []protocol.Record{settled, asked}, want: "Waiting for your answer"},
		{events: []protocol.Record{asked, &protocol.FormClosed{ID: "2"}}, want: "Waiting for your answer"},
		{events: []protocol.Record{asked, settled, &protocol.FormClosed{ID: "1"}}, want: "Done"},
		{events: []protocol.Record{asked, &protocol.FormClosed{ID: "1"}}},
		{events: []protocol.Record{settled, nil}},
		{events: []protocol.Record{settled, &protocol.AgentStart{}}},
		{events: []protocol.Record{&protocol.AgentSettled{Aborted: true}}},
		{events: []protocol.Record{settled}, off: "notifyOnAgentEnd"},
		{events: []protocol.Record{asked}, off: "notifyOnQuestion"},
	} {
		s := newStage("", "")
		s.settings[c.off] = false
		if c.want != "" {
			c.want = "\x1b]777;notify;Archimedes;" + c.want + " · app\a"
		}
		assert.Equal(t, c.want, s.play(c.events...), "case %d", i)
	}
}

func TestEachTerminalGetsItsSequenceAndANameStaysText(t *testing.T) {
	for env, want := range map[string]string{
		"TERM_PROGRAM=ghostty":      "\x1b]777;notify;Archimedes;Done · a,b ]0,c\a",
		"TERM_PROGRAM=iTerm.app":    "\x1b]9;Archimedes: Done · a;b ]0;c\a",
		"KITTY_WINDOW_ID=1":         "\x1b]99;i=1:d=0;Archimedes\x1b\\\x1b]99;i=1:p=body;Done · a;b ]0;c\x1b\\",
		"ITERM_SESSION_ID=1 TMUX=t": "\x1bPtmux;\x1b\x1b]9;Archimedes: Done · a;b ]0;c\a\x1b\\",
	} {
		assert.Equal(t, want, newStage(env, "a;b\a\n\x1b]0;c\u009c").play(&protocol.AgentSettled{}), env)
	}
	assert.Less(t, len(newStage("", strings.Repeat("語", 9000)).play(&protocol.AgentSettled{})), 2048)
}
