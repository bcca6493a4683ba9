package preferences

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/front/studio/home"
	"archimedes/internal/sys/jsonx"
)

func storeWith(t *testing.T, text string) (*Store, string) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "archimedes"), 0o700))
	require.NoError(t, os.WriteFile(File(dir), []byte(text), 0o600))
	return New(home.Home{AgentDir: dir}), dir
}

func TestABadValueTakesItsDefaultAndIsReported(t *testing.T) {
	_, dir := storeWith(t,
		"\ufeff{\r\n// mine\r\n\"chatFontSize\": 99, \"theme\": \"dark\", \"chatBackgroundOpacity\": 2}")
	values, problems := Load(dir)
	assert.Equal(t, Values{
		Language: AutoLanguage, Theme: Dark, ChatFontSize: 13, ChatSendShortcut: Enter,
		ChatMermaidTheme:      MermaidDefault,
		ChatBackgroundOpacity: 1, CommitLanguage: "English",
	}, values)
	require.Len(t, problems, 2)
	assert.ErrorContains(t, problems[1], "chatFontSize must be a whole number from 8 to 32")
}

func TestASaveKeepsTheRestAndRefusesBadValues(t *testing.T) {
	s, dir := storeWith(t, "{\n  // mine\n  \"other\": 1,\n  \"theme\": \"dark\"\n}\n")
	require.NoError(t, s.save(t.Context(), Change{Key: "chatFontSize", Value: jsonx.Value("16")}))
	require.NoError(t, s.save(t.Context(), Change{Key: "theme"}))
	for key, value := range map[string]string{
		"version": "2", "language": `"fr"`, "commitModel": `"gpt"`, opacityKey: "-1",
	} {
		assert.ErrorContains(t, s.save(t.Context(), Change{Key: key, Value: jsonx.Value(value)}), key)
	}
	text, _ := os.ReadFile(File(dir))
	assert.Equal(t, "{\n  // mine\n  \"other\": 1,\n  \"version\": 1,\n  \"chatFontSize\": 16\n}\n", string(text))
}

func TestANewerOrBrokenFileIsReportedAndLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":2,"theme":"dark"}`: "newer Archimedes", `{"theme":"dark"`: "line 2",
	} {
		s, dir := storeWith(t, text)
		values, problems := Load(dir)
		assert.Equal(t, AutoTheme, values.Theme)
		require.Len(t, problems, 1)
		assert.ErrorContains(t, problems[0], want)
		assert.ErrorContains(t, s.save(t.Context(), Change{Key: "theme", Value: jsonx.Value(`"light"`)}), want)
		after, _ := os.ReadFile(File(dir))
		assert.Equal(t, text, string(after))
	}
}

func TestABackgroundIsJudgedByContentAndSize(t *testing.T) {
	s, dir := storeWith(t, "{}")
	file := func(name, content string, size int64) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, os.Truncate(path, size))
		return path
	}
	const png = "\x89PNG\r\n\x1a\n"
	image, err := s.readImage(`"` + file("picture.txt", png, maxImageSize) + `"`)
	require.NoError(t, err)
	assert.Equal(t, "image/png", image.MimeType)
	for path, want := range map[string]string{
		file("big.png", png, maxImageSize+1): "limit of 10 MB",
		file("text.png", "<svg/>", 6):        "not a PNG",
		filepath.Join(dir, "gone.png"):       "does not exist",
		dir:                                  "not a regular file",
		"picture.txt":                        "absolute path",
	} {
		assert.ErrorContains(t, s.save(t.Context(), Change{Key: imageKey, Value: jsonx.MustMarshal(path)}), want)
	}
}
