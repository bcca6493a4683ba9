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
