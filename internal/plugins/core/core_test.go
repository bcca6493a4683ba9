package core

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// stage is a terminal whose clock a test runs.
type stage struct {
	view.Terminal
	values   plugin.Values
	screen   term.Screen
	status   view.Status
	onStatus func(view.Status)
	timer    func()
	elapsed  time.Duration

	headers  []string
	border   term.Border
	thinking view.ThinkingStyle
}

func (s *stage) Settings() plugin.Values                   { return s.values }
func (*stage) Env() environ.Env                            { return environ.Env{"HOME=/home", "USERPROFILE=/home"} }
func (s *stage) OnScreen(do func(term.Screen))             { do(s.screen) }
func (s *stage) SetHeader(lines []string)                  { s.headers = append(s.headers, strings.Join(lines, "\n")) }
func (s *stage) SetEditorBorder(border term.Border)        { s.border = border }
func (s *stage) SetThinkingStyle(style view.ThinkingStyle) { s.thinking = style }

func (s *stage) OnStatus(do func(view.Status)) {
	s.onStatus = do
	do(s.status)
}

func (s *stage) After(delay time.Duration, do func()) func() {
	s.timer, s.elapsed = do, s.elapsed+delay
	return nil
}

func (s *stage) runClock() {
	for s.timer != nil && s.elapsed < time.Minute {
		due := s.timer
		s.timer = nil
		due()
	}
}

func (s *stage) header() string { return s.headers[len(s.headers)-1] }

func newStage(t *testing.T, key, settings string) *stage {
	stored := &config.Settings{Plugins: map[string]jsonx.Value{key: jsonx.Value(settings)}}
	configured, problems := manifest.Configure(New("test"), stored)
	require.Empty(t, problems)
	return &stage{
		values: configured.Values, screen: term.Screen{Width: 60, Height: 30, Theme: theme.Builtin(true)},
		status: view.Status{
			Version: "1.2.3", WorkDir: "/home/app", Fresh: true, Keys: map[keys.Action]string{keys.ModelSelect: "f2"},
		},
	}
}

func TestEachAnimationIsItsOwnIsShortAndEndsTheSame(t *testing.T) {
	unmoved := newStage(t, "archimedes.core", `{"animationStyle": "none"}`)
	New("test").View(unmoved)
	require.Nil(t, unmoved.timer)

	midways := map[string]bool{}
	for _, name := range New("test").Settings[0].Choices[:9] {
		s := newStage(t, "archimedes.core", fmt.Sprintf(`{"animationStyle": %q}`, name))
		New("test").View(s)
		s.runClock()
		assert.Less(t, s.elapsed, 600*time.Millisecond, name)
		assert.Equal(t, unmoved.header(), s.header(), name)
		for _, frame := range s.headers {
			assert.Equal(t, term.Unstyled(unmoved.header()), term.Unstyled(frame), "only colours change")
		}
		midways[s.headers[len(s.headers)/2]] = true
	}
	assert.Len(t, midways, 9)
}

func TestOnlyTheFirstSightOfAFreshSessionIsAnimated(t *testing.T) {
	core, first, second := New("test"), newStage(t, "archimedes.core", "{}"), newStage(t, "archimedes.core", "{}")
	core.View(first)
	core.View(second)
	assert.NotNil(t, first.timer)
	assert.Nil(t, second.timer)

	first.status.Fresh = false
	first.onStatus(first.status)
	assert.Equal(t, second.header(), first.header(), "a message ends it at once")

	resumed := newStage(t, "archimedes.core", "{}")
	resumed.status.Fresh = false
	New("test").View(resumed)
	assert.Nil(t, resumed.timer)
}

func TestTheSplashListsWhatIsLoadedUnlessItIsQuiet(t *testing.T) {
	shown := func(quiet string, width int) string {
		s := newStage(t, "archimedes.core", "{}")
		s.screen.Width, s.status.Quiet, s.status.Loaded = width, quiet, protocol.Loaded{
			Instructions: []string{"/home/AGENTS.md", "/home/app/AGENTS.md"},
			Skills:       []string{"deploy\x1b[2J", "review", "translate", "benchmark", "triage"},
			Templates:    []string{"fix"},
		}
		New("test").View(s)
		return strings.Join(s.headers, "")
	}
	const head = " Archimedes 1.2.3\n f2 model · /hotkeys all keys"
	assert.Equal(t, head+"\n\n context  ~/AGENTS.md, AGENTS.md\n skills   deploy, review, translate +2\n prompts  /fix",
		filepath.ToSlash(term.Unstyled(shown("", 40))))
	assert.Equal(t, head, term.Unstyled(shown("header", 40)))
	assert.Empty(t, shown("true", 80))
	for width := 1; width < 70; width++ {
		for line := range strings.SplitSeq(shown("", width), "\n") {
			assert.LessOrEqual(t, term.Width(line), width)
			assert.NotContains(t, line, "[2J")
		}
	}
}

func TestSettingsStyleTheFrameAndThinking(t *testing.T) {
	s := newStage(t, "archimedes.core", "{}")
	New("test").View(s)
	assert.Equal(t, term.Rounded(), s.border)
	usual := view.ThinkingStyle{Label: "Thinking...", LabelColor: theme.RGB{255, 215, 0}, Unindent: true}
	assert.Equal(t, usual, s.thinking)

	s = newStage(t, "archimedes.ui",
		`{"editorBorder": "double", "labelText": "Hm", "labelColor": " 1 , 020,255",
		"mutedTheme": true, "codeUnindent": false}`)
	New("test").View(s)
	assert.Equal(t, "╔", s.border.TopLeft)
	assert.Equal(t, view.ThinkingStyle{Label: "Hm", LabelColor: theme.RGB{1, 20, 255}, Muted: true}, s.thinking)

	bad := map[string]jsonx.Value{"archimedes.core": jsonx.Value(`{"labelColor": "256,0,0"}`)}
	_, problems := manifest.Configure(New("test"), &config.Settings{Plugins: bad})
	assert.Len(t, problems, 1)
}
