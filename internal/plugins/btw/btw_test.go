package btw

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/store/session"
	"archimedes/llm"
)

func TestTheExcerptIsTheEndOfWhatWasSaid(t *testing.T) {
	said := func(role llm.Role, text string) *session.Entry {
		return session.MessageEntry(&llm.Message{Role: role, Content: llm.Content{llm.Text(text)}})
	}
	text := excerpt([]*session.Entry{
		said(llm.RoleUser, "too old"), said(llm.RoleAssistant, strings.Repeat("é", excerptLength)),
		said(llm.RoleToolResult, "output"), said(llm.RoleUser, "the last"),
	})
	assert.Equal(t, excerptLength, utf8.RuneCountInString(text))
	assert.Equal(t, "\n\nuser: the last\n\n", strings.TrimLeft(text, "é"))
}
