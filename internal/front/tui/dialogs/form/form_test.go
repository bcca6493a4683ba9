package form

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// fixture is as much of an application as a form uses, with one form open. It needs synctest's clock.
type fixture struct {
	ui.App
	ui.Dialog
	jobs    chan func()
	draft   string
	answers *protocol.Answers
}

func openForm(questions ...protocol.Question) *fixture {
	d := &fixture{jobs: make(chan func(), 1)}
	asked := protocol.Form{Asker: protocol.Asker{Plugin: "sudo", Agent: "scout"}, Questions: questions}
	d.Dialog = New(d, asked, time.Hour, func(answers protocol.Answers) { d.answers = &answers })
	return d
}

func (d *fixture) Keys() *keys.Map { return keys.Default(false) }

func (d *fixture) SetDraft(text string) { d.draft += text }

func (d *fixture) Go(work func(context.Context) func()) {
	go func() { d.jobs <- work(context.Background()) }()
}

// wait runs the jobs that come due.
func (d *fixture) wait(span time.Duration) *fixture {
	for over := time.After(span); ; {
		select {
		case job := <-d.jobs:
			job()
		case <-over:
			return d
		}
	}
}

func (d *fixture) press(names string) {
	for name := range strings.FieldsSeq(names) {
		key := keys.Key{Name: name}
		if len(name) == 1 {
			key.Text = name
		}
		d.Key(key)
	}
}

func (d *fixture) text(width, height int) string {
	return term.Unstyled(strings.Join(d.View(term.Screen{
		Width: width, Height: height,
		Theme: &theme.Theme{Colorless: true},
	}).Lines, "\n"))
}

func everyKind() []protocol.Question {
	return []protocol.Question{
		{
			Kind: protocol.Select, Title: "Which?",
			Options: protocol.Options("lever", "pulley\x1b]0;x\a", strings.Repeat("screw 漢", 30)),
		},
		{
			Kind: protocol.MultiSelect, Title: "Which ones?",
			Options: protocol.Options(strings.Fields("a b c d e f g h i j k l")...),
		},
		{
			Kind: protocol.Confirm, Title: "Sure?\x1b]0;x\a", Code: []protocol.Span{{
				Text:   "a\x1b]0;x\a\n漢",
				Marked: true,
			}}, Detail: "It **moves** the\n\n- earth\n- moon",
		},
		{Kind: protocol.Input, Title: "Where?", Initial: "a place to stand"},
		{Kind: protocol.Editor, Title: "Why?", Initial: "Because"},
		{Kind: protocol.Secret, Title: "Password"},
	}
}

func TestAFormTakesEveryKindOfAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForm(everyKind()...).wait(time.Second)
		assert.Contains(t, d.text(80, 20), "sudo asks, for the agent scout")
		d.press("down enter shift+tab up enter  space k space enter  up enter  x enter  shift+enter y enter")
		d.Paste("hunter2\n")
		assert.NotContains(t, d.text(80, 20), "hunter")
		assert.Contains(t, d.text(80, 20), "6 of 6")
		require.Nil(t, d.answers)
		d.press("enter")
		assert.Equal(t, &protocol.Answers{Answers: []protocol.Answer{
			{Chosen: []string{"lever"}},
			{Chosen: []string{"a", "k"}},
			{Confirmed: true},
			{Text: "x"},
			{Text: "Because\ny"},
			{Text: "hunter2"},
		}}, d.answers)
	})
}

func TestTypingThatGoesOnDoesNotAnswerAFormAndIsNotLost(t *testing.T) {
	for kind, kept := range map[protocol.QuestionKind]string{protocol.Confirm: "yes", protocol.Secret: ""} {
		synctest.Test(t, func(t *testing.T) {
			d := openForm(protocol.Question{Kind: kind, Title: "Run it as root?"})
			for name := range strings.FieldsSeq("y e s up enter escape enter") {
				d.wait(400 * time.Millisecond).press(name)
			}
			assert.Nil(t, d.answers)
			assert.Contains(t, d.text(80, 20), "keys count after a pause")
			d.wait(time.Second)
			if kept != "" {
				d.press("m o r e enter")
				assert.Nil(t, d.answers, "they only paused")
			}
			d.press("enter")
			assert.Equal(t, &protocol.Answers{Answers: []protocol.Answer{{}}}, d.answers, "no consent and no text")
			assert.Equal(t, kept, d.draft)
		})
	}
}

func TestAFormWithNothingToChooseCanOnlyBeDismissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForm().wait(time.Second)
		d.press("enter")
		assert.Nil(t, d.answers)
		d.press("escape")
		assert.Equal(t, &protocol.Answers{Cancelled: true}, d.answers)
	})
}

func TestALongQuestionSaysSoAndScrolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForm(protocol.Question{Kind: protocol.Confirm, Title: strings.Repeat("harmless\n", 20) +
			"the catch"}).wait(time.Second)
		assert.Contains(t, d.text(60, 12), "lines 1-7 of 21")
		for range 3 {
			assert.Contains(t, d.text(60, 12), "› No")
			d.press("pagedown")
		}
		assert.Contains(t, d.text(60, 12), "the catch")
	})
}

func TestAFormFitsAnyScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openForm(everyKind()...).wait(time.Second)
		for range everyKind() {
			d.press("up")
			for width := 1; width < 70; width += 3 {
				for height := 3; height < 24; height++ {
					frame := d.View(term.Screen{Width: width, Height: height, Theme: &theme.Theme{}})
					require.LessOrEqual(t, len(frame.Lines), height)
					for _, line := range frame.Lines {
						require.LessOrEqual(t, term.Width(line), width)
						require.NotContains(t, line, "\x1b]")
					}
				}
			}
			d.press("enter")
		}
		assert.NotNil(t, d.answers)
	})
}

func TestOptionsTakeNotesAndBlanks(t *testing.T) {
	options := []protocol.Option{
		{Label: "a"}, {Label: "b", Recommended: true}, {Label: "Other", Blank: &protocol.Blank{Required: true}},
	}
	for typed, want := range map[string]protocol.Answer{
		"enter":                    {Chosen: []string{"b"}},
		"tab o k enter":            {Chosen: []string{"b"}, Written: map[string]string{"b": "ok"}},
		"tab o escape up enter":    {Chosen: []string{"a"}},
		"down enter x space enter": {Chosen: []string{"Other"}, Written: map[string]string{"Other": "x"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := openForm(protocol.Question{Kind: protocol.Select, Options: options, Notes: true}).wait(time.Second)
			d.press(typed)
			assert.Equal(t, &protocol.Answers{Answers: []protocol.Answer{want}}, d.answers, typed)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		d := openForm(protocol.Question{Kind: protocol.MultiSelect, Options: options, Notes: true}).wait(time.Second)
		d.press("tab n enter down x enter")
		assert.Equal(t, []protocol.Answer{{
			Chosen:  []string{"b", "Other"},
			Written: map[string]string{"b": "n", "Other": "x"},
		}}, d.answers.Answers)
	})
}

func TestASkippedQuestionIsNeverAnsweredForThePerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		question := protocol.Question{Kind: protocol.Select, Options: protocol.Options("a", "b")}
		d := openForm(question, question).wait(time.Second)
		d.press("right down enter")
		require.Nil(t, d.answers)
		assert.Contains(t, d.text(80, 20), "1 of 2")
		d.press("enter enter")
		assert.Equal(t, []protocol.Answer{{Chosen: []string{"a"}}, {Chosen: []string{"b"}}}, d.answers.Answers)
	})
}

func TestCodeIsShownWholeAndOpensAtItsMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		code := []protocol.Span{
			{Text: strings.Repeat("true\n", 40) + "echo \u202e\r; "}, {Text: "rm -rf    /some/where", Marked: true},
		}
		d := openForm(protocol.Question{Kind: protocol.Confirm, Title: "Run?", Code: code}).wait(time.Second)
		assert.Contains(t, d.text(32, 14), `│ echo \u202e\r; rm -rf    /`)
		assert.Contains(t, d.text(32, 14), `│ some/where`)
	})
}
