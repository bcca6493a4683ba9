package i18n

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/sys/jsonx"
)

func TestAMessageCarriesItsArgumentsBesideTheEnglish(t *testing.T) {
	message := New("Restores {files} in {folder}.", New("{n} files", 2), "{files}")
	assert.JSONEq(t, `{
		"id": "Restores {files} in {folder}.", "text": "Restores 2 files in {files}.",
		"args": {
			"files": {"id": "{n} files", "args": {"n": {"text": "2"}}, "text": "2 files"},
			"folder": {"text": "{files}"}
		}
	}`, string(jsonx.MustMarshal(message)))
}

func TestStoredEnglishIsRecovered(t *testing.T) {
	const move, within = "the move of {from} to {to}", "what changed in {folder}"
	for _, m := range []Message{New(move, "a b", "c to d"), New(within, "{x}"), New("the move of a repository")} {
		assert.Equal(t, m, Recover(m.Text, move, within))
	}
}

func TestMessagesAreJoinedInOrder(t *testing.T) {
	assert.Equal(t, "a, b, c", Join("{first}, {second}", []Message{New("a"), New("b"), New("c")}).Text)
	assert.Zero(t, Join("{first}, {second}", nil))
}
