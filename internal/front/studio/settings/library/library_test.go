package library

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/resources"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/sys/environ"
)

func newEditor(t *testing.T) (e *editor, root string) {
	root = t.TempDir()
	h := home.Home{
		Env: environ.Env{"HOME=" + root}, AgentDir: filepath.Join(root, "agent"),
		WorkDir: filepath.Join(root, "project"),
	}
	require.NoError(t, os.MkdirAll(filepath.Join(h.WorkDir, ".pi"), 0o700))
	return &editor{Files: edit.Files{Home: h}}, root
}

func filesIn(t *testing.T, root string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

var sheet = resources.Sheet{Description: "Does it", Body: "Do it."}

func TestNoNameKindOrPathLeavesTheFolder(t *testing.T) {
	e, root := newEditor(t)
	other := filepath.Join(root, "notes.md")
	require.NoError(t, os.WriteFile(other, []byte("Mine"), 0o600))
	for _, kind := range []Kind{Skills, Templates} {
		for _, name := range []string{"", ".", "..", "../x", `..\x`, "/x", "a/b", "a\x00", "a\n"} {
			assert.Error(t, e.saveSheet(t.Context(),
				SheetChange{Pick: Pick{Kind: kind}, Scope: edit.User, Name: name, Sheet: sheet}), name)
		}
		assert.Error(t, e.deleteSheet(t.Context(), SheetChange{Pick: Pick{Kind: kind, Path: other}, Overwrite: true}))
		_, err := e.openSheet(t.Context(), Pick{Kind: kind, Path: other})
		assert.Error(t, err)
	}
	assert.Error(t, e.saveSheet(t.Context(),
		SheetChange{Pick: Pick{Kind: ".."}, Scope: edit.User, Name: "x", Sheet: sheet}))
	require.NoError(t, e.saveSheet(t.Context(),
		SheetChange{Pick: Pick{Kind: Skills}, Scope: edit.User, Name: "x", Sheet: sheet}))
	assert.Equal(t, []string{"agent/skills/x/SKILL.md", "notes.md"}, filesIn(t, root))
}

func TestALinkOutOfAnUntrustedProjectIsNotWrittenThrough(t *testing.T) {
	e, root := newEditor(t)
	require.NoError(t, os.Symlink(root, filepath.Join(e.WorkDir, ".pi", "prompts")))
	err := e.saveSheet(t.Context(),
		SheetChange{Pick: Pick{Kind: Templates}, Scope: edit.Project, Name: "x", Sheet: sheet})
	require.ErrorContains(t, err, "leads out of a project that is not trusted")
	assert.Empty(t, filesIn(t, root))
}

func TestARenamedSkillTakesItsFolderAlong(t *testing.T) {
	e, root := newEditor(t)
	require.NoError(t, e.saveSheet(t.Context(),
		SheetChange{Pick: Pick{Kind: Skills}, Scope: edit.User, Name: "old", Sheet: sheet}))
	pick := Pick{Kind: Skills, Path: filepath.Join(e.AgentDir, "skills", "old", "SKILL.md")}
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(pick.Path), "run.sh"), nil, 0o600))
	opened, err := e.openSheet(t.Context(), pick)
	require.NoError(t, err)
	require.NoError(t, e.saveSheet(t.Context(),
		SheetChange{Pick: pick, Was: opened.Text, Name: "new", Sheet: opened.Sheet}))
	assert.Equal(t, []string{"agent/skills/new/SKILL.md", "agent/skills/new/run.sh"}, filesIn(t, root))
}
