package footer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

func busyBar(width int, percent float64) bar {
	return bar{
		splitBelow: 150, screen: term.Screen{Width: width, Theme: theme.Builtin(true)},
		repo: repo{branch: "main", counted: true, staged: 1, unstaged: 2, untracked: 3, ahead: 4, behind: 5},
		status: view.Status{
			WorkDir: "/src/app", Model: &llm.Model{ID: "sonnet"}, Thinking: llm.LevelHigh, Cost: 0.126,
			Tokens:  protocol.Tokens{Input: 1234, Output: 999, CacheRead: 1_200_000},
			Context: &protocol.ContextUsage{Tokens: new(int(percent * 2000)), ContextWindow: 200_000, Percent: &percent},
		},
	}
}

func (b bar) text() string { return term.Unstyled(strings.Join(b.lines(), "\n")) }

func TestUsageJoinsTheFirstLineFromTheThresholdOn(t *testing.T) {
	const place, usage = " app · main ●1 ~2 U3 ↑4 ↓5 · sonnet · ◐ high", "↑1.2k ↓999 R1.2M $0.13 50k/200k · "
	assert.Equal(t, place+" · "+usage+strings.Repeat("━", 64)+" 25%", busyBar(150, 25).text())
	assert.Equal(t, place+"\n "+usage+strings.Repeat("━", 109)+" 25%", busyBar(149, 25).text())
}

func TestSectionsWrapWhole(t *testing.T) {
	b := busyBar(36, 25)
	b.status.Texts, b.repo.worktree = []string{"plan mode"}, "fix"
	assert.Equal(t, ` app · main ●1 ~2 U3 ↑4 ↓5
 worktree fix · sonnet · ◐ high
 plan mode
 ↑1.2k ↓999 R1.2M $0.13 50k/200k
 ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━ 25%`, b.text())
}

func TestWhatIsZeroOrUnknownIsLeftOutOrMarked(t *testing.T) {
	status := view.Status{WorkDir: "/app", Thinking: llm.LevelOff}
	b := bar{screen: term.Screen{Width: 50, Theme: theme.Builtin(true)}, status: status}
	assert.Equal(t, " app · no model", b.text())
	b.status.Context, b.repo.branch = &protocol.ContextUsage{ContextWindow: 8000}, "main"
	assert.Equal(t, " app · main ? · no model · ?/8.0k · ━━━━━━━━━━━ ?", b.text())
}

func TestAFillingContextWarns(t *testing.T) {
	for _, c := range []struct {
		percent      float64
		gauge, count theme.Role
		sign         string
	}{
		{69, theme.SyntaxString, theme.Muted, "69%"},
		{70, theme.Warning, theme.Muted, "70%!"},
		{80, theme.Warning, theme.Muted, "80%!"},
		{90, theme.Error, theme.Warning, "90%!!"},
		{95, theme.Error, theme.Warning, "95%!!"},
		{120, theme.Error, theme.Error, "120%!!"},
	} {
		b := busyBar(200, c.percent)
		assert.Contains(t, b.lines()[0], b.screen.Theme.Colors[c.gauge].Fg+"━", c)
		assert.Contains(t, b.lines()[0], b.fg(c.count, term.Count(*b.status.Context.Tokens)+"/200k"), c)
		b.screen.Theme = &theme.Theme{Colorless: true}
		assert.True(t, strings.HasSuffix(b.lines()[0], c.sign), c)
	}
}

func TestIconsShowOnlyWhenAskedFor(t *testing.T) {
	b := busyBar(200, 1)
	b.repo.worktree = "fix"
	without := b.text()
	b.icons = true
	for _, icon := range []string{directoryIcon, branchIcon, worktreeIcon, modelIcon, contextIcon} {
		assert.NotContains(t, without, icon)
		assert.Contains(t, b.text(), icon)
	}
}

func TestNoLineOverflowsOrObeysAName(t *testing.T) {
	for width := 1; width < 200; width++ {
		b := busyBar(width, 97)
		b.icons, b.status.WorkDir, b.repo.branch = width%2 == 0, "/a/汉字\x1b]0;x\a\n", strings.Repeat("👨‍👩‍👧", 30)
		for _, line := range b.lines() {
			assert.LessOrEqual(t, term.Width(line), width)
			assert.NotRegexp(t, "\x1b]|\a|\n", line)
		}
	}
}
