package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func dirWith(t *testing.T, name, text string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o640))
	return dir
}

func withSettings(t *testing.T, text string) (dir string) { return dirWith(t, "settings.json", text) }

func settingsIn(t *testing.T, dir string) string {
	text, err := os.ReadFile(filepath.Join(dir, "settings.json"))
	require.NoError(t, err)
	return string(text)
}

func TestSettingsLoadAndSaveAsWindowsWritesThem(t *testing.T) {
	const text = "{\r\n  // why\r\n  \"defaultModel\": \"é\",\r\n}"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		dir := withSettings(t, saved)
		require.NoError(t, Save(t.Context(), dir, "p", "defaultProvider"))
		settings, problems := Load(dir, "")
		assert.Empty(t, problems)
		assert.Equal(t, "p/é", settings.DefaultProvider+"/"+settings.DefaultModel)
		assert.Contains(t, settingsIn(t, dir), "// why\r\n")
		assert.Equal(t, strings.HasPrefix(saved, "\ufeff"), strings.HasPrefix(settingsIn(t, dir), "\ufeff"))
	}
}

func TestConcurrentEditorsLoseNothing(t *testing.T) {
	const editors = 30
	path := filepath.Join(t.TempDir(), "new", "settings.json")
	var group sync.WaitGroup
	for i := range editors {
		group.Go(func() { assert.NoError(t, Save(t.Context(), filepath.Dir(path), i, "editors", fmt.Sprint(i))) })
	}
	group.Wait()
	var saved map[string]map[string]int
	require.NoError(t, ReadJSON(path, &saved))
	assert.Len(t, saved["editors"], editors)
	assert.NoDirExists(t, path+".lock")
}

func TestAFileThatDoesNotParseIsReportedAndNeverWritten(t *testing.T) {
	for text, complaint := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":                "line 3, column 1",
		"{\n\"a\":":                             "unexpected EOF",
		"[]":                                    "line 1, column 1: expected an object",
		`{"key": sk-secret}`:                    "line 1, column 9: not valid JSON",
		`{"shellPath": "C:\Users\secret"}`:      "write each backslash twice",
		strings.Repeat("[", maxContainers+1):    "limit",
		strings.Repeat(" ", MaxFileSize) + "{}": "limit of 16 MB",
	} {
		dir := withSettings(t, text)
		err := Save(t.Context(), dir, "m", "defaultModel")
		require.ErrorContains(t, err, complaint)
		assert.NotContains(t, err.Error(), "secret")
		assert.True(t, text == settingsIn(t, dir))
		settings, problems := Load(dir, "")
		assert.ErrorContains(t, errors.Join(problems...), complaint)
		assert.True(t, settings.Retry.Enabled)
	}
}

func TestAnEditThatFailsOrChangesNothingWritesNothing(t *testing.T) {
	const text = "\ufeff{\"a\":1}"
	dir := withSettings(t, text)
	require.NoError(t, Save(t.Context(), dir, 1, "a"))
	require.ErrorIs(t, EditJSON(t.Context(), filepath.Join(dir, "settings.json"), 0o600, func(doc *Document) error {
		doc.Delete("a")
		return assert.AnError
	}), assert.AnError)
	assert.Equal(t, text, settingsIn(t, dir))
}

func TestSavingKeepsASymlinkAndItsTargetsMode(t *testing.T) {
	dotfiles, dir := withSettings(t, `{"theme":"dark"}`), t.TempDir()
	target := filepath.Join(dotfiles, "settings.json")
	require.NoError(t, os.Symlink(target, filepath.Join(dir, "settings.json")))
	before, err := os.Stat(target)
	require.NoError(t, err)
	require.NoError(t, Save(t.Context(), dir, "m", "defaultModel"))
	assert.JSONEq(t, `{"theme":"dark","defaultModel":"m"}`, settingsIn(t, dotfiles))
	after, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}

func TestAWrongTypeIsReportedByPlaceAndKey(t *testing.T) {
	var into map[string]map[string]int
	err := ReadJSON(filepath.Join(withSettings(t, "// why\n{\"a\": {\n  \"b\": \"secret\"}}"), "settings.json"), &into)
	assert.ErrorContains(t, err, "line 3, column 8: a.b must be a whole number")
}

func TestANoticeIsFirstOnlyOnce(t *testing.T) {
	dir := t.TempDir()
	assert.Equal(t, []bool{true, true, false}, []bool{FirstTime(dir, "a"), FirstTime(dir, "b"), FirstTime(dir, "a")})
}
