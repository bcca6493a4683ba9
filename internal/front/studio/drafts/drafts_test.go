package drafts

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func typing(text string) func(*Draft) { return func(d *Draft) { d.Text += text } }

func TestTheLatestEditIsSavedForItsWorkspace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := New(dir, "/here")
		require.NoError(t, s.Edit("a", typing("new")))
		require.NoError(t, s.Edit("a", typing("er")))
		time.Sleep(2 * saveDelay)
		assert.Equal(t, "newer", New(dir, "/here").All()["a"].Text)
		assert.Empty(t, New(dir, "/elsewhere").All())

		s.Set("a", Draft{})
		time.Sleep(2 * saveDelay)
		assert.NoFileExists(t, filepath.Join(s.dir, "a.json"))
	})
}

func TestVersion1Opens(t *testing.T) {
	s := New(t.TempDir(), "/here")
	require.NoError(t, os.MkdirAll(s.dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "a.json"), []byte(`{"version":1,"cwd":"/here",
		"modified":"2026-01-01T00:00:00Z","text":"hello",
		"images":[{"type":"image","data":"AAAA","mimeType":"image/png"}]}`), 0o600))
	assert.Equal(t, "hello", s.All()["a"].Text)
	assert.Len(t, s.All()["a"].Images, 1)
}

func TestADraftThatCannotBeSavedIsKeptAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		obstacle := filepath.Join(dir, "archimedes")
		require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
		s := New(dir, "/here")
		require.NoError(t, s.Edit("a", typing("one")))
		time.Sleep(2 * saveDelay)
		require.ErrorContains(t, s.Edit("b", typing("two")), "not saved")
		time.Sleep(2 * saveDelay)

		require.NoError(t, os.Remove(obstacle))
		require.NoError(t, s.Save())
		assert.Len(t, New(dir, "/here").All(), 2)
	})
}
